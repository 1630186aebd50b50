# The allocation model against OpenZFS in the guest, on trees that did not shape it, and the map of the mail's
# space. It times nothing. Run `./run exec python -m fslab.hosts.guest --zfs` first, and allow half an hour.
#
# The trees are what Debian 12 installs with libstdc++-12-dev, postgresql-15, nodejs and adwaita-icon-theme, and
# vim's runtime. The database is the cluster that postgresql-15 creates, which only root and its owner can read.
# A tree that is missing is skipped; name any folder in its place.
studies: [mail]
study:
  mail:
    sized: {compressions: []}
    timed: {copied: [], served: []}
    mapped: {layouts: []}
    predicted: {compressions: []}
    checked:
      trees:
        source: /usr/include/c++
        binaries: /usr/lib/postgresql
        documentation: /usr/share/doc/nodejs
        database: /var/lib/postgresql
        images: /usr/share/icons
        other: /usr/share/vim
      cases:
        - {compression: "off", ashift: 12}
        - {compression: lz4, ashift: 9}
        - {compression: zstd-1, ashift: 12}
        - {compression: zstd-1, ashift: 9, recordsize: 1048576}
        - {compression: lz4, ashift: 12, recordsize: 16384, layout: "mirror:2"}
        - {compression: zstd-3, ashift: 12, layout: "raidz2:6"}
        - {compression: gzip-1, ashift: 9, recordsize: 32768, layout: "raidz1:4"}
        - {compression: lz4, ashift: 13, recordsize: 1048576, layout: "raidz3:8"}
        - {compression: zstd-1, ashift: 9, encrypted: true}
        - {compression: lz4, ashift: 12, layout: "raidz1:5", encrypted: true}
        - {compression: lz4, ashift: 12, layout: "raidz2:6", special_small_blocks: 0}
        - {compression: zstd-3, ashift: 12, layout: "raidz1:4", special_small_blocks: 16384}
