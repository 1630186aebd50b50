# The posts' own experiments in all four studies, at small sizes.
study:
  compression:
    contents: {text: null, executable: null, pdf: null}
    sweep: [2000, 7500, 9500, 65536, 65537, 300KB, 1MB]
    codecs: [zlib-5, lz4, zstd-3, lzfse]
    bystanders: 4000
    trace_repetitions: 7
    paced: {repetitions: 0}
  images:
    transfer: {repetitions: 7}
    space: {largest: 16MB}
    streaming: {repetitions: 7}
    bands: {repetitions: 7}
    banding: {repetitions: 0}
  mail:
    sized:
      compressions:
        ["off", lzjb, lz4, gzip-1, gzip-2, gzip-3, gzip-4, gzip-5, gzip-6, gzip-7, gzip-8, gzip-9, zstd-1, zstd-3, zstd-9]
    timed: {repetitions: 7}
    mapped: {layouts: []}
  enumeration:
    traced: {repetitions: 2}
    sweeps: {counts: [500, 1000, 2000, 4000], churns: [0.02, 0.08, 0.32]}
    workloads: {repetitions: 0}
    timed: {marks: [10], fresh_copy: true}
    replay: {when: never}
