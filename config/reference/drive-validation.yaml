# The disk model against five real drives. It times nothing. Name the folder of their traces as well:
#   ./run --configfile config/reference/drive-validation.yaml --config study.enumeration.drive_traces=FOLDER
# docs/disk-model.md says where DiskSim publishes them.
studies: [enumeration]
study:
  enumeration:
    workloads: {repetitions: 0}
    replay: {when: never}
