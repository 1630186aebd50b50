# Four to eight times the default sizes. Allow a quarter of an hour on a quiet machine.
studies: [images]
study:
  images:
    transfer: {largest: 500MB, repetitions: 7}
    space: {largest: 64MB, repetitions: 1}
    streaming: {size: 256MB}
    bands: {size: 256MB, band_sizes: [2MiB, 8MiB, 32MiB]}
    banding: {repetitions: 0}
