# APFS and HFS+ under four synthetic workloads with three seeds, and two real histories copied in two orders.
# It holds traces only, so it needs no quiet machine. Allow an hour on one core, and the network once.
studies: [enumeration]
seed: 5
study:
  enumeration:
    verify_every: 10
    workloads:
      names: [post, post-growing, backup, mail, ansible, homeassistant]
      files: 50000
      repetitions: 3
      marks: [2, 3, 5, 10]
    replay: {when: never}
