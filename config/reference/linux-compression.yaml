# Synthetic files, timed and traced, with the post's 404 MB file among those timed.
studies: [compression]
study:
  compression:
    largest: 404MB
    contents: {text: null, executable: null, pdf: null}
    sweep: [2000, 7500, 9500, 65536, 65537, 300KB, 1MB]
    codecs: [zlib-5, lz4, zstd-3, lzfse]
    bystanders: 4000
    trace_repetitions: 7
    paced: {repetitions: 0}
