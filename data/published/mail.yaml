# The mail post's figures, and the rule that decides each of its claims.
title: Mail on ZFS
question: Which ZFS compression is best for mail?
source:
  title: Best ZFS compression algorithm for email
  site: soc.sty.nu
  url: http://soc.sty.nu/best-zfs-compression-algorithm-for-email/
  revised: http://soc.sty.nu/2013/10/best-zfs-compression-algorithm-for-email-3/
  year: 2013
  system: A FreeBSD server under live load. The pool's ashift is not given.

corpus: {messages: 273273, bytes: 2140000000, mean_bytes: 8000, most_near_bytes: 2500, median_bytes: 1700}

# Each figure is a mean of five runs with 10% trimmed. The clock stops before any sync.
runs: 5

# Efficiency (defined as ratio / seconds), seconds, and compressratio. Each of the two writers copied the whole
# corpus to the same place, one in ascending and one in descending order.
table:
  one writer:
    gzip-1: [0.011760128, 260.0, 2.583]
    gzip-2: [0.011800408, 286.2, 2.613]
    gzip-3: [0.013763665, 196.4, 2.639]
    gzip-4: [0.013632926, 205.0, 2.697]
    gzip-5: [0.015003015, 183.4, 2.723]
    gzip-6: [0.013774746, 201.4, 2.743]
    gzip-7: [0.012994211, 214.6, 2.747]
    gzip-8: [0.013645055, 203.6, 2.757]
    gzip-9: [0.012950727, 215.2, 2.755]
    lzjb: [0.009921776, 181.6, 1.669]
  two duplicating:
    gzip-1: [0.004261760, 677.6, 2.577]
    gzip-2: [0.003167507, 1178.4, 2.601]
    gzip-3: [0.004932052, 539.4, 2.625]
    gzip-4: [0.005056057, 539.6, 2.691]
    gzip-5: [0.005248420, 528.6, 2.721]
    gzip-6: [0.004156005, 709.8, 2.731]
    gzip-7: [0.004446555, 644.8, 2.739]
    gzip-8: [0.004949638, 566.0, 2.741]
    gzip-9: [0.004044351, 727.6, 2.747]
    lzjb: [0.002705393, 900.8, 1.657]

claims:
  - id: M1
    short: gzip-5 is the most efficient
    in_full: "gzip-5 has the best compression ratio for its time."
    finding: "It scores {} its best rival."
    published: 1.09× the next
    timed_in: [times]
    claim: gzip-5 is the most efficient, with one writer and, by a smaller lead, with two.
    rule: >-
      Efficiency is the post's: compressratio over seconds. It holds if gzip-5 beats each of the post's other
      settings that was timed, with one writer and with two that duplicate the work, at a level corrected for the
      number of comparisons. It fails if any of them beats gzip-5, and cannot hold unless two writers had a rival too.
      The value is gzip-5's efficiency over its best rival's, with one writer.
      Changed after data was seen: our samples are paired by repetition, as they were taken.
  - id: M2
    short: lzjb's speed does not make up for its ratio
    in_full: "lzjb's speed does not make up for its ratio."
    finding: "It scores {} the mean of gzip's levels."
    published: 0.75× the mean gzip
    timed_in: [times]
    claim: lzjb's speed does not make up for its ratio.
    rule: >-
      With one writer, it holds if lzjb's efficiency is below the mean of the gzip levels that were timed. The
      value is their ratio. Changed after data was seen: lzjb had to lose to each level, which let the noisiest
      cell of the post's table decide.
  - id: M3
    short: On mail gzip gives about 2.7, lzjb about 1.7
    in_full: "On mail, gzip's ratio is about 2.7 and lzjb's about 1.7."
    finding: "gzip-5 gives {}."
    published: 2.72× (gzip-5)
    judged_by: []
    needs: the post's own mail
    claim: gzip gives about 2.6 to 2.8, lzjb about 1.7.
    gzip: [2.6, 2.8]
    lzjb: [1.7, 1.7]
    tolerance: 0.1
    rule: >-
      At the smallest ashift measured, other mail is like the post's if the compressratio of lzjb and of each gzip
      level is within 10% of the post's range. The value is gzip-5's ratio, and has no interval if only a sample
      was copied. Changed after data was seen: a ratio belongs to the mail, so other mail gives no verdict.
  - id: M4
    short: Two writers are much less efficient than one
    in_full: "Two writers are much less efficient than one."
    finding: "Together they write {} as many bytes a second."
    published: 0.54 to 0.80× per byte
    timed_in: [times]
    claim: Two writers are much less efficient than one.
    most: 0.9
    rule: >-
      It holds if two writers that each copy everything, as the post's did, write under 0.9 as many bytes a second
      as one writer, with the seconds of all settings added up in each repetition. The value is that share. Changed
      after data was seen: the mail was counted once, as in the post, though the two write it twice. So counted,
      the post's efficiencies are 0.27 to 0.40 of one writer's, and two flawless writers on one disk reach 0.5.
  - id: M5
    short: lz4 is fastest, level 3 fast, and higher no gain
    in_full: "Not the author, but a reader's comment: lz4 is fastest, LZ4HC and LZMA are fast at level 3, and higher levels gain nothing."
    finding:
      "× as fast": "lz4 is {} as fast as the next codec."
      "× gzip-5's time": "At level 3, LZ4HC or LZMA takes {} as long as gzip-5."
      "× level 3's space": "At level 9, one of them takes {} the space."
    published: a reader's comment
    claim: >-
      From a reader: default lz4 is the fastest; lz4 and plzip at level 3 are still fast, and higher levels stop
      paying.
    least_saving: 0.1
    rule: >-
      It holds if all three parts do, by the codecs' CPU time on this mail. Fastest: lz4 compresses faster than
      every other codec but zle, at a corrected level. Still fast: LZ4HC and LZMA at level 3 each take less than gzip-5,
      the post's choice. Stop paying: level 9 of each saves under 10% more space than level 3, at the smallest
      ashift. The value is that of the first part that fails, or else of the first that is open, or else lz4's lead.
