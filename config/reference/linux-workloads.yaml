# APFS and HFS+ under four synthetic workloads with three seeds, and two real histories copied in two orders.
# It holds traces only, so it needs no quiet machine. Allow an hour on one core, and the network once.
studies: [enumeration]
seed: 5
study:
  enumeration:
    verify_every: 10
    traced: {repetitions: 0}
    sweeps: {repetitions: 0}
    workloads: {repetitions: 3}
    timed: {repetitions: 0}
    replay: {when: never}
