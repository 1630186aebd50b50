"""`fslab zfs`: what each ZFS compression setting would do for a set of files, with no ZFS."""
