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


@pytest.fixture
def answers(tmp_path):
    return lambda **rows: (
        study_report("enumeration", load_run(made.write(tmp_path, **rows), "current")).answers
    )


def cells(table):
    return {(measure.row, measure.column): measure for measure in table.measures}


def test_a_lone_volume_of_the_users_is_reported_whole(sections):
    rows = made.own(made.timed({"apfs": steep}))
    (section,) = sections(walks=rows, writes=rows)
    assert section.disk == "your own volumes"
    assert not section.advice
    walks, writes = map(cells, section.tables)
    assert len(walks) == len(made.CYCLES)
    assert walks["cycle 20", "volume 1 (APFS)"].estimate.value == pytest.approx(700, rel=0.01)
    assert len(walks["new", "volume 1 (APFS)"].samples) == 7
    total = sum(map(steep, made.CYCLES[1:]))
    assert writes["all cycles of ageing", "volume 1 (APFS)"].estimate.value == pytest.approx(total, rel=0.01)


def test_volumes_that_the_claims_cannot_pair_are_still_compared(answers):
    (answer,) = answers(walks=made.own(made.timed({"xfs": steep, "ext4": flat})))
    assert answer.holds and answer.meaning.startswith("as long on volume 1 (XFS) as on volume 2 (ext4)")


def test_a_difference_of_milliseconds_decides_nothing_however_clear_it_is(answers):
    (answer,) = answers(walks=made.timed({"btrfs": lambda _: 0.012, "ext4": lambda _: 0.003}))
    assert answer.holds is False and answer.figure.startswith("4.0×") and not answer.advice


@pytest.mark.parametrize(("apfs", "hfs", "slower"), [(steep, flat, True), (flat, steep, False)])
def test_a_mac_is_told_to_keep_apfs_only_if_it_is_the_slower(sections, apfs, hfs, slower):
    walks = made.timed({"apfs": apfs, "hfsplus": hfs})
    traces = made.traced(apfs, hfs, evidence="native")
    timed, traced = sections(system="darwin", walks=walks, writes=walks, traces=traces)
    assert timed.disk == "Big disk"
    assert ["keep backups on APFS" in " ".join(each.advice) for each in (timed, traced)] == [slower] * 2
    assert [table.evidence for table in traced.tables] == ["native", "modelled"]
    assert cells(traced.tables[0])["cycle 20", "APFS"].estimate.value == apfs(20)
    assert ("2,000 files, cycle 2", "HFS+") in cells(traced.tables[1])


def test_freebsd_has_times_and_no_traces(sections):
    walks = made.timed({"zfs": flat, "ufs": flat}, "ssd", "analogue")
    (section,) = sections(system="freebsd", walks=walks, writes=walks)
    assert not section.advice and section.notes[-1].startswith("Do not compare the write times")
    assert list(section.tables[0].frame()) == ["Tree", "UFS", "ZFS"]


def test_warm_walks_are_discarded_with_the_cure(sections):
    rows = made.own(made.timed({"apfs": steep, "hfs": flat}, cold=False))
    (section,) = sections(walks=rows, writes=rows)
    assert "84 of 84 walks" in section.discarded[0] and "remount=true" in section.discarded[0]
    assert [table.title for table in section.tables] == ["Time to write and flush"]
    assert not section.advice


def test_one_traced_file_system_is_reported_without_a_choice(sections):
    (section,) = sections(traces=[row for row in made.traced(steep, flat) if row["filesystem"] == "apfs"])
    assert not section.advice
    assert all(("cycle 20", "APFS") in cells(table) for table in section.tables)


def test_linuxs_lookups_are_a_column_of_their_own(sections):
    (section,) = sections(traces=made.traced(steep, flat, listed=[20]))
    jumps = {key: measure.estimate.value for key, measure in cells(section.tables[0]).items()}
    assert (jumps["cycle 20", "HFS+"], jumps["cycle 20", "HFS+, Linux's look-ups"]) == (2, 202)
    assert ("cycle 5", "HFS+") not in jumps


def test_replayed_times_stand_beside_modelled_ones_for_each_disk(sections):
    walks = made.timed({"zfs": flat, "ufs": flat})
    hard, ssd = sections(walks=walks, writes=walks, replays=made.replayed() + made.replayed("Fast", "ssd"))
    assert (hard.disk, ssd.disk) == ("Big disk", "Fast")
    assert "keep backups on APFS" in " ".join(hard.advice)
    assert not ssd.advice and "say nothing of hard disks" in ssd.notes[-1]
    times, on_ssd = cells(hard.tables[-1]), cells(ssd.tables[-1])
    assert times["APFS, cycle 20", "Replayed"].estimate.value == pytest.approx(20, rel=0.01)
    assert times["HFS+, Linux's look-ups, cycle 20", "Replayed"].estimate.value == pytest.approx(2, rel=0.01)
    # A thousand far reads: each waits half a turn and a short seek on the hard disk, and 0.2 ms on the SSD.
    assert 6 < times["APFS, cycle 20", "Modelled"].estimate.value < 11
    assert on_ssd["APFS, cycle 20", "Modelled"].estimate.value < 0.3


@pytest.mark.parametrize(("repetitions", "said"), [(7, "Yes, on Big disk: 20×"), (2, "Cannot tell")])
def test_a_replay_decides_only_with_enough_stretches(answers, repetitions, said):
    (answer,) = answers(replays=made.replayed(repetitions=repetitions))
    assert str(answer).startswith(said)


def test_a_check_of_the_model_is_reported():
    (section,) = study_report("enumeration", load_run(ROOT / "data/runs/drive-validation", "mine")).sections
    assert "−6% to +5%" in section.notes[0]
    assert cells(section.tables[0])["atlas10k, read", "Measured"].estimate.value == pytest.approx(
        5.5, abs=0.05
    )


def test_a_run_without_tables_has_nothing_to_say(sections):
    assert sections() == []


def test_a_real_smoke_run_names_no_winner_from_two_repetitions():
    timed, traced = study_report("enumeration", load_run(ROOT / "tests/runs/format-1", "old")).sections
    assert timed.disk == "scratch 1" and not timed.advice
    assert {"cycle 3, warm", "cycle 3, names only", "fresh copy"} < set(timed.tables[0].frame().Tree)
    assert not traced.advice
