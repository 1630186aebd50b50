# The real corpus with all of the post's settings timed, sizes on OpenZFS in the guest as well, and a prediction
# at the post's size. Run `./run exec python -m fslab.hosts.guest --zfs` first.
studies: [mail]
study:
  mail:
    sized:
      compressions:
        ["off", lzjb, lz4, gzip-1, gzip-2, gzip-3, gzip-4, gzip-5, gzip-6, gzip-7, gzip-8, gzip-9, zstd-1, zstd-3, zstd-9]
      in_guest: ["off", lzjb, lz4, gzip-1, gzip-5, gzip-9, zstd-3]
    timed:
      copied: [lzjb, gzip-1, gzip-2, gzip-3, gzip-4, gzip-5, gzip-6, gzip-7, gzip-8, gzip-9]
      two_writers: []
      served: ["off", gzip-5]
      messages: 500
      bytes: 10MB
    predicted:
      post_size: true
    mapped: {layouts: []}
