# Howard Oakley's posts on disk images, The Eclectic Light Company, https://eclecticlight.co/
# Only figures that the posts give in text are here. Sizes are in bytes, and speeds in GB/s.
title: Disk images
question: Which disk image is best?
sources:
  sparse: "Disk Images: How read-write disk images have gone sparse, 14 October 2024"
  performance: "Disk Images: Performance, 16 October 2024"
  space: "Disk Images: Bands, Compaction and Space Efficiency, 21 October 2024"
  streaming: "Tune for Performance: Do you really need a big internal SSD?, 12 December 2024"
  bands: "Are sparse bundles faster than disk images?, 16 December 2024"
  asif: "macOS Tahoe brings a new disk image format, 12 June 2025"
  encryption: "Disk image performance: the cost of encryption rises, 23 March 2026"

# macOS 15.0.1 on a Mac Studio M1 Max, with APFS inside the images. `read` and `write` are on the internal
# SSD. Text stands where a post gives only a range or a comparison.
transfer:
  sources: [performance, asif, encryption]
  files: 160
  total_bytes: 53300000000
  fastest_file_bytes: 200000000
  encryption_cost: 1.0  # "about 1 less"
  speeds:
    - {format: host, layout: host, encrypted: false, read: 6 to 7, write: 6 to 7, usb4_write: 3.2}
    - {format: UDRW, layout: flat, encrypted: false, read: 5.3, write: 1.0, usb4_write: 1.0}
    - {format: UDRW, layout: flat, encrypted: true, read: about 1 less, write: about 1, usb4_write: about 1}
    - {format: UDSP, layout: growing, encrypted: false, read: about 2.2, write: 2.0}
    - {format: UDSP, layout: growing, encrypted: true, read: 0.08 to 0.5, write: 0.1, usb4_write: 0.08}
    - {format: UDSB, layout: banded, encrypted: false, read: 5.1, write: 4.8, usb4_write: 3.2}
    - {format: UDSB, layout: banded, encrypted: true, read: about 1 less, write: about 1 less, usb4_write: 3.2}
  # Other machines and releases, so not comparable with the above.
  later:
    - {format: "UDRW AES (macOS 26.0)", write: 4.3}
    - {format: "UDRW AES (macOS 26.3.1)", write: 1.58}
    - {format: "ASIF (macOS 26, M3 Pro)", read: 5.8, write: 6.6}
    - {format: "ASIF AES (macOS 26.0)", write: 3.9}
    - {format: "ASIF AES (macOS 26.3.1)", write: 1.72}
    - {format: Virtual machine with FileVault, read: 5.9, write: 4.5}

space:
  sources: [sparse, space]
  # The churn, in images of 125 GB on a USB4 SSD. "Trimmed" is emptied, and then mounted several times.
  capacity_bytes: 125000000000
  reclaimed_bytes: 52300000
  churn:
    - {format: UDSB, layout: banded, stage: settled, allocated_bytes: 14800000}
    - {format: UDSB, layout: banded, stage: write 5, allocated_bytes: 104080000000, bands: 12408}
    - {format: UDSB, layout: banded, stage: trimmed, allocated_bytes: 1120000000, bands: 135}
    - {format: UDSB, layout: banded, stage: compacted, allocated_bytes: 1060000000, bands: 135}
    - {format: UDRW, layout: flat, stage: settled, allocated_bytes: 336000000}
    - {format: UDRW, layout: flat, stage: write 5, allocated_bytes: 91630000000}
    - {format: UDRW, layout: flat, stage: trimmed, allocated_bytes: 937900000}
  others:
    - {image: "10 GB, empty", UDSB: 13900000, UDRW: 240000000}
    - {image: "10 GB, lightly used, emptied, and compacted if possible", UDSB: 150000000, UDRW: 501000000}
    - {image: "100 GB, empty", UDSB: 35400000, UDRW: 333800000}
    - {image: "100 GB, holding about 51 GB", UDSB: 53300000000, UDRW: 53600000000}

# AppleArchive on 14 threads of a Mac mini M4 Pro. No repeats are reported.
streaming:
  sources: [streaming, bands]
  bytes: 15517000000
  knee: 3.0
  volumes:
    - {volume: Internal SSD, layout: host, write: 7.69, seconds: 5.57}
    - {volume: UDSB, layout: banded, write: 7.35, seconds: 9.67}
    - {volume: USB4 SSD, layout: host, write: 3.61, seconds: 5.84}
    - {volume: Thunderbolt 3 SSD, layout: host, write: 2.26, seconds: 10.49}
    - {volume: UDRW, layout: flat, write: 1.35, seconds: 16.87}

# The same task in bundles of 100 GB. Of the 12 band sizes, the text gives times for two.
bands:
  sources: [bands]
  capacity_bytes: 100000000000
  times:
    - {band_size: 8388608, seconds: 11.08}
    - {band_size: 15400000, seconds: 8.3}
  slower_than_flat_above: 33800000
  best_bands_when_full: [6000, 7000]

# A speed is the inverse slope of time against file size, to the end of each file's flush. Flat, growing
# and banded mean UDRW, UDSP and UDSB on a Mac, and a raw file, qcow2 and fs-bands on Linux. Each rule is
# applied to intervals, at each scratch location.
# Changed after data was seen: only a Mac gives a verdict, but for I7, which is about any disk. Linux's images
# compare a loop device in the kernel with FUSE, and so cannot judge Apple's formats.
# What counts as no difference: the 10% and 90% in every rule but I4's.
margin: 0.1

claims:
  - id: I1
    short: UDSB writes several times faster than UDRW
    in_full: "A sparse bundle writes 4.8× as fast as a flat image."
    finding: "It writes {} as fast."
    published: 4.8×
    judged_by: [native]
    needs: Apple's images, on a Mac
    timed_in: [transfer]
    least_ratio: 2
    rule: The banded image writes over twice as fast as the flat one, and reads within 10% of it.
  - id: I2
    short: UDSP is the one to avoid, above all encrypted
    in_full: "The sparse image (UDSP) is the one to avoid, above all when encrypted."
    finding: "Encrypted, it writes {} as fast as the next slowest."
    published: 0.1× the next
    judged_by: [native]
    needs: Apple's images, on a Mac
    timed_in: [transfer]
    rule: >-
      The growing image reads more slowly than both the flat and the banded one. Encrypted, it writes more
      slowly than every other image.
  - id: I3
    short: Encryption costs UDSB and UDRW little
    in_full: "Encryption costs a bundle and a flat image little."
    finding: "At worst they keep {} their speed."
    published: about 0.8×
    judged_by: [native]
    needs: Apple's images, on a Mac
    timed_in: [transfer]
    rule: >-
      Encrypted, the flat and banded images lose less of their read and write speeds than the post's own gap,
      1 in 4.8 GB/s. Where neither can be encrypted, the figure is for the image that can.
  - id: I4
    short: UDRW becomes sparse at its second mount
    in_full: "A flat image becomes sparse at its second mount."
    finding: "It then takes {} of its capacity."
    published: 100% to 0.3%
    judged_by: []
    needs: Disk Utility and the Finder
    full: 0.9
    sparse: 0.5
    rule: >-
      The flat image takes over 90% of its capacity at its first mount, and under half after its second.
      The post's first mount is Disk Utility's, as it makes the image, and its second is the Finder's. Ours are
      neither, so a Mac gives the figure and no verdict.
  - id: I5
    short: UDSB and UDRW take about the same space
    in_full: "A bundle and a flat image take about the same space."
    finding: "The bundle takes {} as much."
    published: 1.14×
    judged_by: [native]
    needs: Apple's images, on a Mac
    rule: >-
      After the churn the banded image is within the post's own gap of the flat one, in every trial. Once it has been emptied
      and trimmed, compacting reclaims under 10% of it.
  - id: I6
    short: Write speed does not predict streaming
    in_full: "Write speed does not predict the speed of compressing a large file."
    finding: "In a bundle the task runs at {} of its rate outside."
    published: 57% of host
    judged_by: [native]
    needs: Apple's images, on a Mac
    timed_in: [streaming]
    rule: >-
      The banded image's share of its host's streaming rate differs by over 10% from its share of the host's
      write speed.
  - id: I7
    short: Streaming is disk-bound only below a knee
    in_full: "Compressing a large file is limited by the disk only below some speed, near 3 GB/s."
    finding: "On the fastest disk it runs at {} the processor's rate."
    published: near 3 GB/s
    timed_in: [streaming, paced]
    led_by: linux-paced  # the only reference run with disks well on both sides of the knee
    rule: >-
      Take each bare volume at each number of threads. Where it writes more slowly than the processors alone
      compress, streaming is under 90% of their rate. Where it writes faster, streaming is over 90% of it,
      leaving out the final flush, which nothing can overlap. Support needs cases on both sides. The same rule
      applies to a disk of a set speed, at each speed.
  - id: I8
    short: The default band size is not the fastest
    in_full: "The default band size is not the fastest."
    finding: "The best other size is {} as fast."
    published: 1.33×
    judged_by: [native]
    needs: Apple's images, on a Mac
    timed_in: [bands]
    rule: >-
      Some band size streams faster than 8 MiB at the same capacity, allowing for the number of comparisons.
      The claim fails if none can be 10% faster.
  - id: I9
    short: Contention, not scatter, slows a bundle's stream
    in_full: "Reads and writes contend for a bundle's bands."
    finding: "Together they take {} as long as in turn."
    published: conjecture
    judged_by: [native]
    needs: Apple's images, on a Mac
    timed_in: [streaming, transfer]
    rule: >-
      In the banded image, streaming takes longer than reading and writing one after the other, and is faster
      to another volume. Any shortfall under I6 is deeper than the slowest tenth of its large writes.
