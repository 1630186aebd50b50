# The post's million files and twenty cycles, aged in the guest with one seed, and sweeps beyond a drive's cache.
# It holds traces only, so it needs no quiet machine. Allow 70 minutes on two cores, and 40 GB.
studies: [enumeration]
study:
  enumeration:
    verify_every: 50
    fsck_limit: 0
    traced:
      files: 1000000
      repetitions: 1
      marks: [3, 6, 10, 15]
      variants: []
      fresh_copy: false
      checkpoint_every: 0
    sweeps: {counts: [10000, 20000, 40000, 80000], churns: [0.02, 0.08, 0.32], files: 20000}
    workloads: {repetitions: 0}
    replay: {when: never}
