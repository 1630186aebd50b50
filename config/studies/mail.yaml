# study.mail: docs/studies/mail.md describes the protocol.
schema:
  type: object
  additionalProperties: false
  properties:
    dataset:
      description: A ZFS file system, such as tank/bench, that you may create children in.
      type: [string, "null"]
      pattern: "^[A-Za-z][A-Za-z0-9_.: -]*(/[A-Za-z0-9_.: -]+)*$"
      maxLength: 200
    split_mbox:
      description: Whether each message of an mbox becomes a file. With false, an mbox is measured as stored.
      type: boolean
    corpus:
      description: The mail to use when `mail` is not set, spamassassin or synthetic.
      type: string
      enum: [spamassassin, synthetic]
    synthetic_messages:
      description: The size of the synthetic corpus, from 100 to 10,000,000 messages.
      type: integer
      minimum: 100
      maximum: 10000000
    sized:
      description: Space on real ZFS, once for each setting and ashift.
      type: object
      additionalProperties: false
      properties:
        compressions: &compressions
          description: A list of ZFS settings.
          type: array
          uniqueItems: true
          items: &compression
            description: Choose from off, lzjb, zle, lz4, gzip-1 to gzip-9 and zstd-1 to zstd-19.
            type: string
            pattern: "^(off|lzjb|zle|lz4|gzip-[1-9]|zstd-([1-9]|1[0-9]))$"
        ashifts: &ashifts
          description: The sector sizes of our own pools, as powers of two.
          type: array
          uniqueItems: true
          minItems: 1
          items: &ashift
            description: A sector size as a power of two, from 9 to 13.
            type: integer
            minimum: 9
            maximum: 13
        messages: &messages
          description: A larger archive is sampled down to this many messages, from 1 to 10,000,000.
          type: integer
          minimum: 1
          maximum: 10000000
        bytes: &bytes
          description: A larger archive is sampled down to about this size, from 100 kB to 1 TB.
          type: integer
          format: size
          minimum: 100000
          maximum: 1000000000000
        in_guest: *compressions
    timed:
      description: Times on real ZFS. `copied` settings get a copy; `served` ones, delivery and a cold read.
      type: object
      additionalProperties: false
      properties:
        copied: *compressions
        two_writers: *compressions
        served: *compressions
        ashift: *ashift
        messages: *messages
        bytes: *bytes
        repetitions: &repetitions
          description: From 1 to 1,000. A verdict needs an interval, so use 7 or more.
          type: integer
          minimum: 1
          maximum: 1000
    predicted:
      description: The allocation model and the codecs' CPU time, for the whole archive. They need no ZFS.
      type: object
      additionalProperties: false
      properties:
        compressions: *compressions
        zfs_version:
          description: The release of OpenZFS whose rules apply, such as 2.2. null means the target's, or else 2.3.
          type: [string, "null"]
          pattern: "^[0-9]{1,2}\\.[0-9]{1,2}$"
        repetitions: *repetitions
        post_size:
          description: Whether to predict for 273,273 synthetic messages as well. It needs 3.3 GB of scratch.
          type: boolean
    mapped:
      description: The model's map of the space on the disks, for the mail with more and more attachments. It needs no ZFS.
      type: object
      additionalProperties: false
      properties:
        compressions: {<<: *compressions, minItems: 1}
        ashifts: *ashifts
        layouts:
          description: A list of layouts. With none there is no map.
          type: array
          uniqueItems: true
          maxItems: 20
          items: &layout
            description: Write single, mirror:DISKS or raidzPARITY:DISKS, such as mirror:2 or raidz2:6.
            type: string
            pattern: "^(single|mirror:[2-9]|raidz1:[23]|raidz2:3|raidz[1-3]:([4-9]|[12][0-9]))$"
        mixes:
          description: "A list of mixes, such as {every: 50, size: 500KB}. {} is the mail as it is."
          type: array
          uniqueItems: true
          maxItems: 40
          items:
            description: The mail, with some made-up attachments.
            type: object
            additionalProperties: false
            dependentRequired: {every: [size], size: [every]}
            properties:
              every:
                description: One message in so many gets an attachment, from 1 to 10,000.
                type: integer
                minimum: 1
                maximum: 10000
              size:
                description: The attachments' mean size in base64, from 1 kB to 100 MB.
                type: integer
                format: size
                minimum: 1000
                maximum: 100000000
              mdbox:
                description: Whether Dovecot 2.3 also stores this mix as mdbox.
                type: boolean
              confirmed:
                description: Whether this mix is also copied to OpenZFS in the guest.
                type: boolean
        messages: *messages
        bytes: *bytes
    checked:
      description: The model against OpenZFS in the guest, for each of `trees` on each of `cases`.
      type: object
      additionalProperties: false
      properties:
        trees:
          description: Folders of this machine, by what they hold. A run keeps their sizes and nothing else.
          type: object
          additionalProperties: false
          properties:
            source: &tree
              description: A folder of up to 150 MB.
              type: [string, "null"]
              minLength: 1
            binaries: *tree
            documentation: *tree
            database: *tree
            images: *tree
            other: *tree
        cases:
          description: A list of datasets, each with a compression and an ashift.
          type: array
          uniqueItems: true
          items:
            description: One dataset.
            type: object
            additionalProperties: false
            required: [compression, ashift]
            properties:
              compression: *compression
              ashift: *ashift
              layout: *layout
              recordsize:
                description: In bytes, a power of two from 4096 to 1048576.
                type: integer
                enum: [4096, 8192, 16384, 32768, 65536, 131072, 262144, 524288, 1048576]
              encrypted:
                description: Whether the dataset is encrypted.
                type: boolean
              special_small_blocks:
                description: In bytes, 0 or a power of two up to 131072. It adds a special vdev.
                type: integer
                enum: [0, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 131072]

scales:
  smoke:
    dataset: null
    split_mbox: true
    corpus: spamassassin
    synthetic_messages: 1000
    sized: {compressions: ["off", lzjb, gzip-5], ashifts: [9, 12], messages: 300, bytes: 5MB, in_guest: []}
    timed:
      {copied: [lzjb, gzip-5], two_writers: [], served: [gzip-5], ashift: 9, messages: 100, bytes: 2MB, repetitions: 2}
    predicted:
      compressions: ["off", lzjb, lz4, gzip-1, gzip-5, zstd-3]
      zfs_version: null
      repetitions: 2
      post_size: false
    mapped: {compressions: ["off", lz4, zstd-3], ashifts: [9, 12], layouts: [], mixes: [{}], messages: 300, bytes: 5MB}
    checked: &checked
      trees: {source: null, binaries: null, documentation: null, database: null, images: null, other: null}
      cases: []
  default:
    dataset: null
    split_mbox: true
    corpus: spamassassin
    synthetic_messages: 6000
    sized:
      compressions: ["off", lz4, gzip-5, zstd-3]
      ashifts: [9, 12]
      messages: 6500
      bytes: 100MB
      in_guest: []
    timed:
      copied: [lzjb, lz4, gzip-1, gzip-5, gzip-9, zstd-3]
      two_writers: [lzjb, gzip-5]
      served: []
      ashift: 9
      messages: 6500
      bytes: 100MB
      repetitions: 7
    predicted: &predicted
      compressions:
        ["off", lzjb, lz4, gzip-1, gzip-2, gzip-3, gzip-4, gzip-5, gzip-6, gzip-7, gzip-8, gzip-9,
         zstd-1, zstd-3, zstd-6, zstd-9, zstd-19]
      zfs_version: null
      repetitions: 7
      post_size: false
    mapped: &mapped
      compressions: ["off", lz4, zstd-3]
      ashifts: [9, 12]
      layouts: [single, "mirror:2", "raidz1:4", "mirror:3", "raidz2:6"]
      mixes:
        - {}
        - {every: 100, size: 500KB}
        - {every: 50, size: 500KB}
        - {every: 10, size: 500KB}
        - {every: 3, size: 500KB}
      messages: 6500
      bytes: 100MB
    checked: *checked
  full:
    dataset: null
    split_mbox: true
    corpus: synthetic
    synthetic_messages: 273273
    sized:
      compressions: &all
        ["off", lzjb, lz4, gzip-1, gzip-2, gzip-3, gzip-4, gzip-5, gzip-6, gzip-7, gzip-8, gzip-9, zstd-1, zstd-3, zstd-9]
      ashifts: [9, 12]
      messages: 273273
      bytes: 10GB
      in_guest: []
    timed: {copied: *all, two_writers: [], served: *all, ashift: 9, messages: 273273, bytes: 10GB, repetitions: 7}
    predicted: *predicted
    mapped: *mapped
    checked: *checked
