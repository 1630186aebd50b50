"""What "Your run" and `fslab report` say of compression, for each shape of run."""

import pytest

from fslab.analysis.run_report.build import study_report
from fslab.runs.reading import load_run
from fslab.runtime.paths import ROOT
from support.compression_runs import made_up_run

TIMED = ("reads", "copies")


def sections(run):
    return {section.disk: section for section in study_report("compression", run).sections}


def answers(run):
    return study_report("compression", run).answers


def words(section):
    return " ".join([*section.advice, *section.notes, *section.discarded]).replace("\N{NO-BREAK SPACE}", " ")


def cells(section, title):
    (table,) = (table for table in section.tables if table.title == title)
    return {
        (measure.row.replace("\N{NO-BREAK SPACE}", " "), measure.column): measure
        for measure in table.measures
    }


def test_each_scratch_disk_gets_its_own_advice_under_its_label(tmp_path):
    def slow_second_disk(row):
        slowed = row["unit"] == "timed-2" and row["method"] == "plain" and "seconds" in row
        return row | {"seconds": 10 * row["seconds"]} if slowed else row

    labels = ["Internal", "50% USB_disk"]
    run = made_up_run(tmp_path, True, TIMED, change=slow_second_disk, system="linux", disks=labels)
    found = sections(run)
    assert list(found) == labels
    assert "only to save space" in words(found["Internal"]) and not found["Internal"].commands
    assert "Compress large text" in words(found["50% USB_disk"])
    assert "compress-force=zstd" in found["50% USB_disk"].commands[0]
    first, second = (
        cells(found[label], "Cold read time on btrfs")["text, 80 B", "plain"] for label in labels
    )
    assert second.estimate.value / first.estimate.value == pytest.approx(10, rel=0.05)
    assert len(first.samples) == 7
    verdicts = " ".join(map(str, study_report("compression", run).verdicts))
    assert "btrfs on 50% USB_disk" in verdicts
    assert "timed-2" not in verdicts


def test_own_files_are_totalled(tmp_path):
    run = made_up_run(tmp_path, True, TIMED, own=[100_000, 900_000])
    (disk,), own = sections(run).values(), answers(run)[-1]
    assert own.holds is False and own.figure.startswith("0.6")
    assert own.meaning == "the speed and 60% smaller with lz4, for 2 of your files"
    assert cells(disk, "Space stored on ZFS")["your 2 files, in all", "lz4"].estimate.value == 400
    total = cells(disk, "Cold read time on ZFS")["your 2 files, in all", "plain"]
    assert total.estimate.value == pytest.approx(1000 * (2e-4 + 1e6 / 1e9), rel=0.02)


def test_own_files_are_totalled_without_root_too(tmp_path):
    (traced,) = sections(
        made_up_run(tmp_path, True, ["traces"], repetitions=1, own=[100_000, 900_000])
    ).values()
    assert cells(traced, "Space stored on traced HFS+")["your 2 files, in all", "zlib"].estimate.value == 400


def test_an_own_file_with_a_warm_read_is_in_no_total_time(tmp_path):
    def one_warm(row):
        warm = (row["file"], row["method"], row["repetition"]) == ("own-2", "lz4", 3)
        return row | {"cold": False} if warm and "cold" in row else row

    run = made_up_run(tmp_path, True, TIMED, change=one_warm, own=[100_000, 900_000])
    (disk,) = sections(run).values()
    assert answers(run)[-1].meaning.endswith("for 1 of your files")
    assert "On ZFS, 1 of 168 reads did not prove cold" in words(disk)
    total = cells(disk, "Cold read time on ZFS")["your 1 file, in all", "plain"]
    assert total.samples == pytest.approx([0.2] * 7, rel=0.02)


def test_a_mac_is_advised_from_its_own_volume(tmp_path):
    run = made_up_run(tmp_path, False, TIMED, system="darwin")
    disk = sections(run)["scratch 1"]
    assert answers(run)[0].meaning == "the speed and 60% smaller, with ditto on scratch volume"
    gain = cells(disk, "Speed-up of a cold read on scratch volume")["text, 5,168,509 B", "ditto"]
    assert gain.estimate.value == pytest.approx(1 / (0.5 * 0.8), rel=0.03)
    assert "ditto left 2 of 6 files uncompressed" in words(disk)
    assert disk.commands[0].startswith("ditto --hfsCompression")
    assert {table.evidence for table in disk.tables} == {"native"}
    assert cells(disk, "Time to write on HFS+ image")


def test_freebsd_is_told_the_setting_and_what_it_does_not_show(tmp_path):
    disk = sections(made_up_run(tmp_path, False, [*TIMED, "rates"]))["scratch 1"]
    assert disk.commands == ["zfs set compression=lz4 POOL/DATASET"]
    assert "says nothing of a Mac" in words(disk)


def test_a_dataset_is_a_disk_of_its_own(tmp_path):
    run = made_up_run(tmp_path, True, TIMED, change=lambda row: row | {"unit": "timed-dataset"})
    assert list(sections(run)) == ["your ZFS dataset"]


def test_two_repetitions_name_no_winner(tmp_path):
    (answer,) = answers(made_up_run(tmp_path, False, TIMED, repetitions=2))
    assert str(answer).startswith("Cannot tell") and not (answer.advice or answer.command)


def test_reads_that_all_proved_warm_give_no_advice_on_time(tmp_path):
    run = made_up_run(tmp_path, True, TIMED, change=lambda row: row | {"cold": False}, own=[5000])
    (disk,) = sections(run).values()
    assert not answers(run) and "did not prove cold" in words(disk)
    assert not disk.commands


@pytest.mark.parametrize(
    ("table", "disks"), [("rates", [""]), ("traces", [""]), ("copies", ["scratch 1"]), ("reads", [])]
)
def test_a_run_with_one_table_is_reported(tmp_path, table, disks):
    report = study_report("compression", made_up_run(tmp_path, True, [table], repetitions=1))
    assert [section.disk for section in report.sections] == disks
    assert all(section.tables for section in report.sections)


def test_a_measured_break_even_speed_is_given_in_place_of_the_formulas(tmp_path):
    (predicted,) = answers(made_up_run(tmp_path, True, ["rates"]))
    assert (
        predicted.figure == "up to a limit of 240 to 400 MB/s with zlib-5"
        and "predicted" in predicted.meaning
    )
    measured = answers(load_run(ROOT / "data/runs/linux-codecs", "current"))[0]
    assert measured.holds and measured.meaning.endswith("(measured)")


def test_a_real_smoke_run_is_reported_whole():
    report = study_report("compression", load_run(ROOT / "tests/runs/format-1", "smoke"))
    titles = {table.title for section in report.sections for table in section.tables}
    assert {"Cold read time on btrfs, no inlining", "Decoding rate on one thread"} <= titles
    assert "Seeks of a read on traced HFS+" in titles
