# Four to eight times the default sizes. Allow a quarter of an hour on a quiet machine.
studies: [images]
study:
  images:
    transfer: {largest: 500MB}
    space: {largest: 64MB}
    streaming: {size: 256MB}
    bands: {size: 256MB}
