# How fast APFS ages under several patterns of change, and four other file systems beside it, with three seeds.
# It holds traces only, so it needs no quiet machine. Allow 40 minutes on one core.
studies: [enumeration]
seed: 4
study:
  enumeration:
    cycles: 10
    verify_every: 20
    decay: {repetitions: 3}
    controls: {repetitions: 3, marks: [5]}
    workloads: {repetitions: 0}
    replay: {when: never}
