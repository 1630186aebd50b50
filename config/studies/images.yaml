# The disk-image study. docs/studies/images.md describes the experiments.
schema:
  type: object
  additionalProperties: false
  properties:
    apple_filesystems:
      description: The file systems to put inside a Mac's images, of apfs and hfsplus.
      type: array
      items: {type: string, enum: [apfs, hfsplus], description: Choose apfs or hfsplus.}
      minItems: 1
      uniqueItems: true
    transfer:
      type: object
      additionalProperties: false
      properties:
        largest: &largest
          description: The largest of the 16 file sizes, from 4 MB to 20 GB. The smallest is a thousandth of it.
          type: integer
          format: size
          minimum: 4000000
          maximum: 20000000000
        copies: &copies
          description: How many files of each size, from 1 to 20.
          type: integer
          minimum: 1
          maximum: 20
        random_files:
          description: How many more files of random size, up to 200.
          type: integer
          minimum: 0
          maximum: 200
        repetitions: &repetitions
          description: How often each volume is made and measured, up to 100. An interval needs 6, and 0 leaves it out.
          type: integer
          minimum: 0
          maximum: 100
    space:
      type: object
      additionalProperties: false
      properties:
        largest: *largest
        copies: *copies
        repetitions: *repetitions
    streaming:
      type: object
      additionalProperties: false
      properties:
        size: &size
          description: The size of the file to compress, from 1 MB to 1 TB.
          type: integer
          format: size
          minimum: 1000000
          maximum: 1000000000000
        threads:
          description: The numbers of threads. Empty means the powers of two, and all the processors.
          type: array
          items: {type: integer, minimum: 1, maximum: 256, description: Give from 1 to 256 threads.}
          maxItems: 16
          uniqueItems: true
        repetitions: *repetitions
    bands:
      type: object
      additionalProperties: false
      properties:
        size: *size
        band_sizes:
          description: The band sizes, each once. Include Apple's default, 8 MiB, and the post's best, 16 MiB.
          type: array
          items:
            description: A band size is a multiple of 512 bytes, from 1 MiB to 8 GiB.
            type: integer
            format: size
            minimum: 1048576
            maximum: 8589934592
            multipleOf: 512
          minItems: 1
          maxItems: 32
          uniqueItems: true
        capacities:
          description: The capacities of the bundles, each once. Two tell band size from band count.
          type: array
          items: {type: integer, format: size, maximum: 8000000000000, description: A capacity is at most 8 TB.}
          minItems: 1
          maxItems: 4
          uniqueItems: true
        repetitions: *repetitions
    banding:
      type: object
      additionalProperties: false
      properties:
        size: &control_size
          description: The size of the file, from 1 MB to 100 GB.
          type: integer
          format: size
          minimum: 1000000
          maximum: 100000000000
        repetitions: *repetitions
    paced:
      type: object
      additionalProperties: false
      properties:
        size: *control_size
        rates:
          description: The speeds of the disk, in bytes a second, from 1 MB to 10 GB.
          type: array
          items: {type: integer, format: size, minimum: 1000000, maximum: 10000000000}
          minItems: 1
          maxItems: 16
          uniqueItems: true
        repetitions: *repetitions

scales:
  smoke:
    apple_filesystems: [apfs]
    transfer: {largest: 8MB, copies: 1, random_files: 2, repetitions: 2}
    space: {largest: 8MB, copies: 1, repetitions: 1}
    streaming: {size: 8MB, threads: [], repetitions: 2}
    bands: {size: 8MB, band_sizes: [8MiB, 16MiB], capacities: [300MB, 1200MB], repetitions: 2}
    banding: {size: 8MB, repetitions: 0}
    paced: {size: 4MB, rates: [20MB, 160MB], repetitions: 0}
  default:
    apple_filesystems: [apfs]
    transfer: {largest: 64MB, copies: 1, random_files: 4, repetitions: 5}
    space: {largest: 8MB, copies: 10, repetitions: 3}
    streaming: {size: 64MB, threads: [], repetitions: 7}
    bands: {size: 64MB, band_sizes: [2MiB, 8MiB, 16MiB], capacities: [1GB, 4GB], repetitions: 7}
    banding: {size: 128MB, repetitions: 21}
    paced: {size: 16MB, rates: [20MB, 160MB], repetitions: 7}
  full:
    apple_filesystems: [apfs]
    transfer: {largest: 2GB, copies: 10, random_files: 50, repetitions: 7}
    space: {largest: 2GB, copies: 10, repetitions: 3}
    streaming: {size: 15.517GB, threads: [], repetitions: 7}
    bands:
      size: 15.517GB
      band_sizes: [2MiB, 4MiB, 8MiB, 12MiB, 16MiB, 24MiB, 32MiB, 64MiB, 128MiB, 256MiB, 512MiB, 1GiB]
      capacities: [100GB, 400GB]
      repetitions: 7
    banding: {size: 2GB, repetitions: 15}
    paced: {size: 256MB, rates: [10MB, 20MB, 40MB, 80MB, 160MB], repetitions: 7}
