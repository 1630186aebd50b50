# The corpus with more and more attachments: large ones on few messages, and small ones on many.
# It needs Dovecot 2.3, and `./run exec python -m fslab.hosts.guest --zfs` first. Allow ten minutes on a quiet machine.
studies: [mail]
study:
  mail:
    sized: {compressions: []}
    timed: {copied: [], served: []}
    mapped:
      compressions: ["off", lz4, gzip-5, zstd-1, zstd-3]
      mixes:
        - {mdbox: true, confirmed: true}
        - {every: 200, size: 500KB}
        - {every: 100, size: 500KB}
        - {every: 50, size: 500KB, mdbox: true, confirmed: true}
        - {every: 25, size: 500KB}
        - {every: 10, size: 500KB, mdbox: true}
        - {every: 3, size: 500KB, mdbox: true, confirmed: true}
        - {every: 20, size: 50KB}
        - {every: 10, size: 50KB}
        - {every: 5, size: 50KB}
        - {every: 2, size: 50KB}
        - {every: 1, size: 50KB}
