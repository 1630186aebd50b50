schema:
  type: object
  additionalProperties: false
  properties:
    largest:
      description: Files above this size are left out. The post's largest has 404 MB.
      type: integer
      format: size
      minimum: 45000
      maximum: 2147483647
    sweep:
      description: Sizes of text files, measured beside the post's five.
      type: array
      maxItems: 100
      items: {type: integer, format: size, minimum: 1, maximum: 2147483647}
    kind_sizes:
      description: Sizes at which every kind of content is measured. Codecs are timed at the largest.
      type: array
      minItems: 1
      maxItems: 20
      items: {type: integer, format: size, minimum: 1, maximum: 2147483647}
    contents:
      description: Folders on the target with real files of each kind. With null, that kind is synthetic.
      type: object
      additionalProperties: false
      properties:
        text: &folder
          description: A folder on the target, or null.
          type: [string, "null"]
          minLength: 1
        executable: *folder
        pdf: *folder
    own_folder:
      description: A folder on the target with files of your own. They are copied and never changed.
      type: [string, "null"]
    own_files:
      description: How many of those files to take, at random, from 1 to 200.
      type: integer
      minimum: 1
      maximum: 200
    dataset:
      description: A ZFS dataset in which a child may be made, to measure its real disks.
      type: [string, "null"]
      pattern: "^[A-Za-z][A-Za-z0-9_.: /-]*$"
    codecs:
      description: Codecs to time in memory, each as a name or as a name and level.
      type: array
      uniqueItems: true
      items:
        type: string
        pattern: "^(lz4|lzfse|lzvn|lzo|zlib(-[1-9])?|lzma(-[0-9])?|lz4hc(-([1-9]|1[0-2]))?|zstd(-([1-9]|1[0-9]|2[0-2]))?)$"
    repetitions:
      description: Fresh volumes for each timing, up to 100. A verdict needs at least 7.
      type: integer
      minimum: 0
      maximum: 100
    bystanders:
      description: Other files on each timed volume, up to a million.
      type: integer
      minimum: 0
      maximum: 1000000
    trace_repetitions:
      description: Images of each file system to trace, each laid out by another seed, up to 100.
      type: integer
      minimum: 0
      maximum: 100
    trace_bystanders:
      description: Other files in each traced image, from 1,000 to a million. They set its B-trees' depth.
      type: integer
      minimum: 1000
      maximum: 1000000
    trace_largest:
      description: Files above this size are timed but not traced.
      type: integer
      format: size
      minimum: 45000
      maximum: 2147483647
    paced:
      type: object
      additionalProperties: false
      properties:
        size:
          description: The size of the files that are read from a disk of a set speed, from 1 MB to 2 GB.
          type: integer
          format: size
          minimum: 1000000
          maximum: 2000000000
        kinds:
          description: "The kinds of file to read: any of text, executable and pdf."
          type: array
          items: {type: string, enum: [text, executable, pdf]}
          minItems: 1
          uniqueItems: true
        codecs:
          description: "btrfs's codecs to try: any of zlib, zstd and lzo."
          type: array
          items: {type: string, enum: [zlib, zstd, lzo]}
          minItems: 1
          uniqueItems: true
        threads:
          description: How many threads may decode at once, each from 1 to 64.
          type: array
          items: {type: integer, minimum: 1, maximum: 64}
          minItems: 1
          uniqueItems: true
        rates:
          description: The speeds of the disk, in bytes a second, from 1 MB to 10 GB.
          type: array
          items: {type: integer, format: size, minimum: 1000000, maximum: 10000000000}
          minItems: 1
          maxItems: 16
          uniqueItems: true
        repetitions:
          description: Fresh volumes, up to 100. It needs Linux, and 0 leaves it out.
          type: integer
          minimum: 0
          maximum: 100

scales:
  smoke:
    largest: 6MB
    sweep: [65536, 65537]
    kind_sizes: [500KB]
    contents: {text: null, executable: null, pdf: null}
    own_folder: null
    own_files: 12
    dataset: null
    codecs: [zlib-5, lz4, zstd-3]
    repetitions: 2
    bystanders: 1000
    trace_repetitions: 1
    trace_bystanders: 1000
    trace_largest: 6MB
    paced: {size: 2MB, kinds: [text, pdf], codecs: [zlib], threads: [2], rates: [25MB, 400MB], repetitions: 0}
  default:
    largest: 10MB
    sweep: []
    kind_sizes: [5168509]
    contents: &contents {text: /usr/share, executable: /usr/bin, pdf: null}
    own_folder: null
    own_files: 12
    dataset: null
    codecs: [zlib-5, lz4, zstd-3, lzfse, lzvn]
    repetitions: 7
    bystanders: 1000
    trace_repetitions: 7
    trace_bystanders: 3000
    trace_largest: 10MB
    paced:
      size: 32MB
      kinds: [text]
      codecs: [zlib, zstd]
      threads: [2]
      rates: [150MB, 500MB, 1500MB, 10GB]
      repetitions: 7
  full:
    largest: 404MB
    sweep: [500, 2000, 2100, 4096, 6000, 7500, 8000, 8500, 9000, 9500, 16384, 16385, 30000, 60000, 65536,
            65537, 70000, 131072, 131073, 300KB, 1MB, 2MB, 20MB]
    kind_sizes: [45000, 5168509]
    contents: *contents
    own_folder: null
    own_files: 40
    dataset: null
    codecs: [zlib-5, lz4, zstd-3, lzfse, lzvn]
    repetitions: 15
    bystanders: 20000
    trace_repetitions: 9
    trace_bystanders: 200000
    trace_largest: 404MB
    paced:
      size: 64MB
      kinds: [text, executable, pdf]
      codecs: [zlib, zstd, lzo]
      threads: [1, 2]
      rates: [100MB, 200MB, 400MB, 800MB, 1600MB, 10GB]
      repetitions: 15
