"""What "Your run" says about enumeration, for runs of every shape."""

import pytest

from fslab.analysis.run_report.build import study_report
from fslab.runs.reading import load_run
from fslab.runtime.paths import ROOT
from support import enumeration_runs as made
from support.enumeration_runs import flat, steep


@pytest.fixture
def sections(tmp_path):
    return lambda **rows: (
        study_report("enumeration", load_run(made.write(tmp_path, **rows), "current")).sections
    )


def cells(table):
    return {(measure.row, measure.column): measure for measure in table.measures}


def test_a_lone_volume_of_the_users_is_reported_whole(sections):
    rows = made.own(made.timed({"apfs": steep}))
    (section,) = sections(walks=rows, writes=rows)
    assert section.disk == "your own volumes"
    assert "on volume 1 (APFS). There is no other volume to compare it with." in section.advice[0]
    walks, writes = map(cells, section.tables)
    assert len(walks) == len(made.CYCLES)
    assert walks["cycle 20", "volume 1 (APFS)"].estimate.value == pytest.approx(700, rel=0.01)
    assert len(walks["new", "volume 1 (APFS)"].samples) == 7
    total = sum(map(steep, made.CYCLES[1:]))
    assert writes["all cycles of ageing", "volume 1 (APFS)"].estimate.value == pytest.approx(total, rel=0.01)


def test_volumes_that_the_claims_cannot_pair_are_still_compared(sections):
    (section,) = sections(walks=made.own(made.timed({"xfs": steep, "ext4": flat, "ufs": steep})))
    assert section.advice[0].endswith("fastest with volume 2 (ext4) here.")
    assert "as long on volume 1 (XFS)" in section.advice[1] and "volume 3 (UFS)" in section.advice[1]


@pytest.mark.parametrize(("apfs", "hfs", "winner"), [(steep, flat, "HFS+"), (flat, steep, "APFS")])
def test_a_mac_gets_advice_from_its_clock_and_from_its_traces(sections, apfs, hfs, winner):
    walks = made.timed({"apfs": apfs, "hfsplus": hfs})
    traces = made.traced(apfs, hfs, evidence="native")
    timed, traced = sections(system="darwin", walks=walks, writes=walks, traces=traces)
    assert timed.disk == "Big disk" and f"fastest with {winner} here." in timed.advice[0]
    assert ("no reason to put backups on HFS+" in timed.advice[0]) == (winner == "HFS+")
    assert f"with {winner} on a modelled" in traced.advice[0] and "Apple's drivers" in traced.advice[1]
    assert [table.evidence for table in traced.tables] == ["native", "modelled"]
    assert cells(traced.tables[0])["cycle 20", "APFS"].estimate.value == apfs(20)
    assert ("2,000 files, cycle 2", "HFS+") in cells(traced.tables[1])


def test_freebsd_has_times_and_no_traces(sections):
    walks = made.timed({"zfs": flat, "ufs": flat}, "ssd", "analogue")
    (section,) = sections(system="freebsd", walks=walks, writes=walks)
    assert "cannot tell" in section.advice[0] and "these times do not test it" in section.advice[-2]
    assert section.advice[-1].startswith("Do not compare the write times")
    assert list(section.tables[0].frame()) == ["Tree", "UFS", "ZFS"]


def test_warm_walks_are_discarded_with_the_cure(sections):
    rows = made.own(made.timed({"apfs": steep, "hfs": flat}, cold=False))
    (section,) = sections(walks=rows, writes=rows)
    assert "84 of 84 walks" in section.discarded[0] and "remount=true" in section.discarded[0]
    assert [table.title for table in section.tables] == ["Time to write and flush"]
    assert "No walk proved to be cold" in section.advice[0]


def test_one_traced_file_system_is_reported_without_a_choice(sections):
    (section,) = sections(traces=[row for row in made.traced(steep, flat) if row["filesystem"] == "apfs"])
    assert "nothing to choose" in section.advice[0]
    assert all(("cycle 20", "APFS") in cells(table) for table in section.tables)


def test_linuxs_lookups_are_a_column_of_their_own(sections):
    (section,) = sections(traces=made.traced(steep, flat, listed=[20]))
    jumps = {key: measure.estimate.value for key, measure in cells(section.tables[0]).items()}
    assert (jumps["cycle 20", "HFS+"], jumps["cycle 20", "HFS+, Linux's look-ups"]) == (2, 202)
    assert ("cycle 5", "HFS+") not in jumps
    assert "Linux's trace stands in" in " ".join(section.advice)


def test_replayed_times_stand_beside_modelled_ones_for_each_disk(sections):
    walks = made.timed({"zfs": flat, "ufs": flat})
    hard, ssd = sections(walks=walks, writes=walks, replays=made.replayed() + made.replayed("Fast", "ssd"))
    assert (hard.disk, ssd.disk) == ("Big disk", "Fast")
    assert "with HFS+ on this disk. That is no reason" in " ".join(hard.advice)
    assert "take 20×" in " ".join(hard.advice)
    assert "fastest" not in " ".join(ssd.advice) and "say nothing of hard disks" in ssd.advice[-1]
    times, on_ssd = cells(hard.tables[-1]), cells(ssd.tables[-1])
    assert times["APFS, cycle 20", "Replayed"].estimate.value == pytest.approx(20, rel=0.01)
    assert times["HFS+, Linux's look-ups, cycle 20", "Replayed"].estimate.value == pytest.approx(2, rel=0.01)
    # A thousand far reads: each waits half a turn and a short seek on the hard disk, and 0.2 ms on the SSD.
    assert 6 < times["APFS, cycle 20", "Modelled"].estimate.value < 11
    assert on_ssd["APFS, cycle 20", "Modelled"].estimate.value < 0.3


def test_two_replayed_stretches_name_no_winner(sections):
    (section,) = sections(replays=made.replayed(repetitions=2))
    assert section.advice[0].startswith("Too few stretches")


def test_a_check_of_the_model_is_reported():
    (section,) = study_report("enumeration", load_run(ROOT / "data/runs/drive-validation", "mine")).sections
    assert "−6% to +5%" in section.advice[0]
    assert cells(section.tables[0])["atlas10k, read", "Measured"].estimate.value == pytest.approx(
        5.5, abs=0.05
    )


def test_a_run_without_tables_has_nothing_to_say(sections):
    assert sections() == []


def test_a_real_smoke_run_names_no_winner_from_two_repetitions():
    timed, traced = study_report("enumeration", load_run(ROOT / "tests/runs/format-1", "old")).sections
    assert timed.disk == "scratch 1" and "too few repetitions" in timed.advice[0]
    assert {"cycle 3, warm", "cycle 3, names only", "fresh copy"} < set(timed.tables[0].frame().Tree)
    assert "need not hold for a large one" in traced.advice[-1]
