# study.enumeration: docs/studies/enumeration.md describes the protocol.
schema:
  type: object
  additionalProperties: false
  properties:
    cycles: &cycles
      description: How many cycles of ageing a tree goes through, from 1 to 999.
      type: integer
      minimum: 1
      maximum: 999
    churn: &churn
      description: The share of the files that a cycle touches, above 0 and at most 1. The post's is unknown.
      type: number
      exclusiveMinimum: 0
      maximum: 1
    min_size:
      description: The least size of a file, up to 1 GiB.
      type: integer
      format: size
      minimum: 1
      maximum: 1073741824
    max_size:
      description: The greatest size of a file, up to 1 TB.
      type: integer
      format: size
      minimum: 1
      maximum: 1000000000000
    capacity_per_file:
      description: An image's capacity, divided by its number of files. No image is under 256 MiB.
      type: integer
      format: size
      minimum: 8192
    verify_every:
      description: After the last cycle, every Nth leaf folder is read back. 1 reads everything.
      type: integer
      minimum: 1
      maximum: 100000000
    fsck_limit:
      description: Images of more files than this get no fsck. apfsck takes hours on a million.
      type: integer
      minimum: 0
    volumes:
      description: A writable folder on each of your own volumes, to be timed instead of images.
      type: array
      uniqueItems: true
      items: {type: string, minLength: 1}
    medium:
      description: "What the timed volumes lie on: hard-disk, ssd or unknown. A USB bridge hides it."
      type: string
      enum: [hard-disk, ssd, unknown]
    snapshot_command:
      description: On a Mac, the words of an entitled command that snapshots {mount} as {name}.
      type: array
      items: {type: string}
    drive_traces:
      description: A folder of real drives' traces, on the machine that runs the pipeline, to check the model with.
      type: [string, "null"]
      minLength: 1
    traced:
      description: Ageing of APFS and HFS+ images, with a block trace after every cycle.
      type: object
      additionalProperties: false
      properties:
        files: &files
          description: How many files the tree holds, from 100 to 100,000,000.
          type: integer
          minimum: 100
          maximum: 100000000
        repetitions: &repetitions
          description: How many seeds, each on fresh volumes, up to 100. 0 leaves this part out.
          type: integer
          minimum: 0
          maximum: 100
        marks: &marks
          description: The cycles, besides 0, 1 and the last, at which a trace is kept or a walk is timed.
          type: array
          items: {type: integer, minimum: 0, maximum: 999}
        variants: &variants
          description: "Further APFS images: any of snapshot and defragment."
          type: array
          uniqueItems: true
          items: {type: string, enum: [snapshot, defragment]}
        fresh_copy: &fresh_copy
          description: Whether the aged tree is also written afresh to a new volume, and enumerated there.
          type: boolean
        filesystems: &filesystems
          description: "The file systems to age: any of apfs and hfsplus."
          type: array
          minItems: 1
          uniqueItems: true
          items: {type: string, enum: [apfs, hfsplus]}
        checkpoint_every:
          description: Save a copy of the image every so many cycles, to resume from. 0 saves none.
          type: integer
          minimum: 0
    sweeps:
      description: Traces of trees that differ in their number of files, and in their churn.
      type: object
      additionalProperties: false
      properties:
        counts:
          description: The numbers of files to try, each from 100 to 100,000,000.
          type: array
          uniqueItems: true
          items: *files
        churns:
          description: The churns to try, each above 0 and at most 1.
          type: array
          uniqueItems: true
          items: *churn
        files: *files
        cycles: *cycles
        repetitions: *repetitions
        marks: *marks
    workloads:
      description: Ageing of APFS and HFS+ under several workloads, with the jumps of a walk at each mark.
      type: object
      additionalProperties: false
      properties:
        names:
          description: The workloads to try. The last two are real packages, which pip downloads.
          type: array
          uniqueItems: true
          items:
            type: string
            enum: [post, post-growing, backup, mail, small-folders, large-folders, long-names, ansible, homeassistant]
        repository:
          description: A git repository of your own, on the machine that runs the pipeline, whose history is tried too.
          type: [string, "null"]
          minLength: 1
        folders:
          description: Folders on that machine that hold the successive states of a tree of your own, oldest first.
          type: array
          items: {type: string, minLength: 1}
        filesystems: *filesystems
        files: *files
        repetitions: *repetitions
        marks: *marks
    decay:
      description: The layout score of APFS after every cycle, under several patterns of change.
      type: object
      additionalProperties: false
      properties:
        churns:
          description: The churns to try, each above 0 and at most `hot`.
          type: array
          minItems: 1
          uniqueItems: true
          items: *churn
        hot:
          description: The share of the folders to which clustered changes are confined, above 0 and at most 1.
          type: number
          exclusiveMinimum: 0
          maximum: 1
        fullness:
          description: The share in use of the nearly full volume, from 0.5 to 0.98.
          type: number
          minimum: 0.5
          maximum: 0.98
        files: *files
        cycles: *cycles
        repetitions: *repetitions
    controls:
      description: Ageing of several file systems in the guest, each traced from the kernel.
      type: object
      additionalProperties: false
      properties:
        filesystems:
          description: "The file systems to age: any of apfs, hfsplus, ext4, xfs and btrfs."
          type: array
          minItems: 1
          uniqueItems: true
          items: {type: string, enum: [apfs, hfsplus, ext4, xfs, btrfs]}
        files: *files
        repetitions: *repetitions
        marks: *marks
    timed:
      description: Ageing of real volumes, with timed cold walks.
      type: object
      additionalProperties: false
      properties:
        files: *files
        repetitions: *repetitions
        marks: *marks
        variants: *variants
        fresh_copy: *fresh_copy
    replay:
      description: Timed reads of a kept run's traces, from a file in each scratch folder.
      type: object
      additionalProperties: false
      properties:
        when:
          description: "auto (only where the scratch is on a hard disk), always or never."
          type: string
          enum: [auto, always, never]
        run:
          description: The kept run whose traces are replayed.
          type: string
          minLength: 1
        marks:
          description: The cycles to replay besides 0, 1 and the last, if the run has kept their traces.
          type: array
          items: {type: integer, minimum: 0, maximum: 999}
        repetitions:
          description: How many stretches of each trace are timed, from 1 to 100.
          type: integer
          minimum: 1
          maximum: 100
        seconds:
          description: The most time to spend reading on each disk, from 1 to 86,400.
          type: number
          minimum: 1
          maximum: 86400
        depths:
          description: The queue depths to try, each from 1 to 256.
          type: array
          minItems: 1
          uniqueItems: true
          items: {type: integer, minimum: 1, maximum: 256}
        pause_ms:
          description: The host's time before each read at depth 1, in milliseconds, up to 100.
          type: number
          minimum: 0
          maximum: 100
        join_adjacent:
          description: Whether adjacent requests of a trace are read as one.
          type: boolean

scales:
  smoke:
    <<: &common
      cycles: 20
      churn: 0.02
      min_size: 1KiB
      max_size: 1MiB
      capacity_per_file: 64KiB
      verify_every: 1
      fsck_limit: 200000
      volumes: []
      medium: unknown
      snapshot_command: []
      drive_traces: null
      workloads: &workloads
        names: [post, post-growing, backup, mail, ansible, homeassistant]
        repository: null
        folders: []
        filesystems: [apfs, hfsplus]
        files: 50000
        repetitions: 0
        marks: [2, 3, 5, 10]
      decay: &decay
        churns: [0.001, 0.005, 0.02, 0.08]
        hot: 0.1
        fullness: 0.95
        files: 20000
        cycles: 10
        repetitions: 0
      controls: &controls
        filesystems: [apfs, hfsplus, ext4, xfs, btrfs]
        files: 20000
        repetitions: 0
        marks: [5, 10]
      replay: &replay
        when: auto
        run: linux-enumeration
        marks: []
        repetitions: 7
        seconds: 300
        depths: [1]
        pause_ms: 0.1
        join_adjacent: true
    cycles: 3
    replay: {<<: *replay, when: never, repetitions: 2, seconds: 10}
    traced:
      files: 500
      repetitions: 1
      marks: [2]
      filesystems: [apfs, hfsplus]
      variants: []
      fresh_copy: true
      checkpoint_every: 0
    sweeps: {counts: [], churns: [0.2], files: 200, cycles: 1, repetitions: 1, marks: []}
    timed: {files: 500, repetitions: 2, marks: [], variants: [], fresh_copy: true}
  default:
    <<: *common
    traced:
      files: 4000
      repetitions: 1
      marks: [5, 10, 15]
      filesystems: [apfs, hfsplus]
      variants: [snapshot, defragment]
      fresh_copy: true
      checkpoint_every: 0
    sweeps:
      counts: [250, 500, 1000, 2000]
      churns: [0.02, 0.32]
      files: 1000
      cycles: 2
      repetitions: 1
      marks: []
    # With half these files, one variant of the modelled drive caches most of APFS's metadata, and hides the gap.
    workloads: {<<: *workloads, names: [post, mail], files: 40000, repetitions: 1, marks: []}
    timed: {files: 4000, repetitions: 7, marks: [], variants: [], fresh_copy: false}
  full:
    <<: *common
    # These limits make the mean size 18 KB, as in the post.
    min_size: 1300
    max_size: 1GB
    traced:
      files: 1000000
      repetitions: 3
      marks: [5, 10, 15]
      filesystems: [apfs, hfsplus]
      variants: [snapshot, defragment]
      fresh_copy: true
      checkpoint_every: 5
    sweeps:
      counts: [25000, 50000, 100000, 200000, 400000]
      churns: [0.01, 0.02, 0.05, 0.1, 0.2]
      files: 100000
      cycles: 5
      repetitions: 3
      marks: []
    workloads: {<<: *workloads, repetitions: 3}
    decay: {<<: *decay, repetitions: 3}
    controls: {<<: *controls, repetitions: 3}
    timed:
      files: 1000000
      repetitions: 7
      marks: [2, 4, 6, 8, 10, 12, 14, 16, 18]
      variants: [snapshot, defragment]
      fresh_copy: true
