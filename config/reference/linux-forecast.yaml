# A blind test of the forecast of APFS's ageing, on other sizes of folder and longer names, with gentle changes.
# It holds traces only, so it needs no quiet machine. Allow 10 minutes on one core.
studies: [enumeration]
seed: 6
study:
  enumeration:
    cycles: 10
    churn: 0.005
    verify_every: 10
    workloads:
      names: [post, small-folders, large-folders, long-names]
      filesystems: [apfs]
      files: 10000
      repetitions: 3
      marks: [2, 4, 6, 8]
    replay: {when: never}
