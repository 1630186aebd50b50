# Real text, programs and PDFs: on a disk of a set speed with btrfs's three codecs, and in memory with Apple's too.
# The files are those of Debian 12 after ./run test, where most PDFs are TeX Live's manuals.
# Allow ten minutes on a quiet machine.
studies: [compression]
study:
  compression:
    largest: 32MB
    kind_sizes: [32MB]
    contents: {text: /usr/share, executable: /usr/bin, pdf: /usr/share}
    codecs: [zlib-5, zstd-3, lzo, lz4, lzfse, lzvn]
    paced:
      kinds: [text, executable, pdf]
      codecs: [zlib, zstd, lzo]
      threads: [1, 2]
      rates: [100MB, 200MB, 400MB, 800MB, 1600MB, 10GB]
