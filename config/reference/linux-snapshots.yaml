# 50,000 files with three seeds, on APFS with and without snapshots, and on HFS+.
# It holds traces only, so it needs no quiet machine. Allow 20 minutes on one core.
studies: [enumeration]
seed: 3
study:
  enumeration:
    verify_every: 50
    fsck_limit: 0
    traced: {files: 50000, repetitions: 3, marks: [], variants: [snapshot], fresh_copy: false}
    workloads: {repetitions: 0}
    replay: {when: never}
