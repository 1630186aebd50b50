# The experiments on a disk of a set speed, the cost of bands, and the space that images take, repeated.
# Allow ten minutes on a quiet machine.
studies: [compression, images]
study:
  compression:
    repetitions: 0
    contents: {text: null, executable: null, pdf: null}
    paced: {kinds: [text, pdf], codecs: [zlib], threads: [4], rates: [25MB, 50MB, 100MB, 200MB, 400MB, 800MB]}
  images:
    space: {largest: 16MB, repetitions: 5}
    banding: {size: 256MB, repetitions: 15}
    paced: {size: 16MB, rates: [10MB, 20MB, 40MB, 80MB, 160MB]}
