# Twenty cycles on a tenth of the post's files, and a fresh copy of the result, in the guest with one seed.
# It holds traces only, so it needs no quiet machine.
studies: [enumeration]
study:
  enumeration:
    verify_every: 10
    fsck_limit: 20000
    traced: {files: 100000, repetitions: 1, marks: [3, 6, 10, 15], variants: [], checkpoint_every: 10}
    workloads: {repetitions: 0}
    replay: {when: never}
