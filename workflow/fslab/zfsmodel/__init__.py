"""The space that ZFS would allocate for a set of files, predicted with no ZFS."""
