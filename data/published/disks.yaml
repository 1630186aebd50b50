# The modelled disks. A parameter has either a `source` or the reason why it is `assumed`.
# `low` and `high` bound what is plausible; they are always assumptions. None is fitted to a post's result.

sources:
  travelstar: >-
    Hitachi Global Storage Technologies, Hard Disk Drive Specification: Travelstar 5K320, 2008, section 4.4.2
  momentus: >-
    Seagate Momentus 5400.4, maker's figures as tabulated by The Tech Report,
    https://techreport.com/review/15079/seven-2-5-inch-mobile-drives-compared/2
  caviar: >-
    WD Caviar Green WD20EADS, https://www.storagetopics.com/2009/02/in-case-you-missed-it-western-digital/
  constellation: >-
    Seagate, Constellation ES.3 SAS Product Manual, publication 100671510, Rev. B, October 2012, section 4.1,
    model ST4000NM0023, http://office.manualsonline.com/manuals/mfg/seagate/st1000nm0033_1.html?p=14

disks:
  laptop-2009:
    label: 2009 laptop disk
    parameters:
      capacity: {value: 250, unit: GB, source: momentus}
      rpm: {value: 5400, unit: rpm, source: travelstar}
      track_seek: {value: 1.0, unit: ms, source: travelstar}
      average_seek: {value: 12, unit: ms, source: travelstar}
      full_seek: {value: 20, unit: ms, source: travelstar}
      rate: {value: 58, unit: MB/s, source: momentus}
      cache: {value: 8, unit: MiB, source: momentus}
      inner_share: &inner_share
        {value: 0.48, low: 0.4, high: 0.6, assumed: "as on the Deskstar 7K500: 31.0 against 64.8 MB/s"}
      overhead: &overhead
        {value: 0.2, low: 0.05, high: 1.0, unit: ms, assumed: "from native SATA to a slow USB bridge"}
      bus_rate: &bus_rate
        {value: 300, low: 150, high: 300, unit: MB/s, assumed: "SATA at 3 Gbit/s, or at 1.5"}
      segments: {value: 16, low: 4, high: 64, assumed: "makers do not publish their cache's design"}
      read_ahead: &read_ahead
        {value: 256, low: 32, high: 1024, unit: KiB, assumed: "makers do not publish their cache's design"}
      host_time: &host_time
        {value: 0.1, low: 0.02, high: 1.0, unit: ms, assumed: "from a bare system call to a slow enumerator"}

  desktop:
    label: 3.5-inch desktop disk
    parameters:
      capacity: {value: 2000, unit: GB, source: caviar}
      rpm: {value: 5400, unit: rpm, source: caviar}
      cache: {value: 32, unit: MiB, source: caviar}
      track_seek: {value: 1.5, low: 0.8, high: 2.0, unit: ms, assumed: "near the Travelstar's 1.0 ms"}
      average_seek:
        {value: 11, low: 8.5, high: 14, unit: ms, assumed: "between the Hitachi 7K1000.C's two modes"}
      full_seek: {value: 21, low: 16, high: 27, unit: ms, assumed: "a little under twice the average seek"}
      rate:
        {value: 100, low: 65, high: 126, unit: MB/s, assumed: "between the Deskstar 7K500 and the WD10EALS"}
      inner_share: *inner_share
      overhead: *overhead
      bus_rate: *bus_rate
      segments: {value: 32, low: 8, high: 128, assumed: "makers do not publish their cache's design"}
      read_ahead: *read_ahead
      host_time: *host_time

  modern-7200:
    label: 7,200 rpm disk
    parameters:
      capacity: {value: 4000, unit: GB, source: constellation}
      rpm: {value: 7200, unit: rpm, source: constellation}
      rate: {value: 175, unit: MB/s, source: constellation}
      inner_share: {value: 0.474, source: constellation}  # 83 against 175 MB/s.
      bus_rate: {value: 600, unit: MB/s, source: constellation}
      track_seek: {value: 1.0, low: 0.5, high: 1.5, unit: ms, assumed: "as on the Travelstar"}
      average_seek:
        {value: 8.2, low: 7.5, high: 10.2, unit: ms, assumed: "as on HGST's Ultrastar 7K4000, of the same class"}
      full_seek: {value: 16, low: 14, high: 20, unit: ms, assumed: "a little under twice the average seek"}
      cache: {value: 64, unit: MiB, assumed: "as on Seagate's Barracuda 7200.14, of the same year"}
      overhead: *overhead
      segments: {value: 32, low: 8, high: 128, assumed: "makers do not publish their cache's design"}
      read_ahead: *read_ahead
      host_time: *host_time

  ssd:
    label: SSD
    parameters:
      capacity: {value: 1000, unit: GB, assumed: "it has no effect on a solid-state drive"}
      overhead: {value: 0.1, low: 0.05, high: 0.2, unit: ms, assumed: "10,000 unqueued reads a second, with the host"}
      rate: {value: 500, low: 250, high: 3000, unit: MB/s, assumed: "SATA; from an early drive to NVMe"}

# How one recent drive behaves when reads come back to back. drive-strides.csv has the median of its five repeats.
modern_firmware:
  source: >-
    The repository jasonyi-unc/disk-scheduler on GitHub, commit e0fe681d22b5: O_DIRECT reads of a hard disk that it
    does not name. Read n starts at n times (read + gap), modulo wrap_bytes, so the largest gaps interleave streams.
  wrap_bytes: 536870912
  # The drive's own rate, from its sequential reads of 256 KiB. Its speed of rotation is taken to be 7,200 rpm.
  rate: 194000000
  # Fitted to that drive's reads of 4 KiB, and to nothing else: 512 KiB came closer than half or twice as much.
  changes: {read_ahead: 524288, least_read_ahead: 524288, read_through: true, overhead: 0.00005}

# The seconds that DiskSim 4.0, a far more detailed simulator, takes over some of our own traces.
disksim:
  origin: >-
    These are simulated times, from a pilot of this project and not from DiskSim's authors. The pilot gave the
    traces to DiskSim with its own descriptions of two drives, with adjacent requests joined, 0.1 ms between
    commands and a 256 MB/s bus. Its scripts were not kept, so the pipeline cannot repeat it. DiskSim has not
    been validated on back-to-back requests either. With requests not joined and no pause it lost a turn on
    each sequential read, and APFS came out ahead of HFS+. That looks like an artefact, but was not shown to be.
  # The first seed of this kept run: 100,000 files, and HFS+ with Linux's look-ups.
  run: linux-ageing
  traces: {experiment: ageing, variant: plain, state: aged, repetition: 0}
  drive_changes: {host_time: 0.0001, bus_rate: 256000000}
  cycles: [0, 1, 20]
  seconds:
    atlas10k: {apfs: [20.41, 39.56, 69.41], hfsplus: [5.41, 5.86, 11.8]}
    cheetah9LP: {apfs: [22.96, 41.96, 72.61], hfsplus: [8.69, 9.12, 15.31]}
