"""What a run's report says about disk images, and what the notebook's parameters do."""

import math

import pytest

from fslab.analysis.images import data
from fslab.analysis.images.parameters import Parameters
from fslab.analysis.run_report.build import study_report
from fslab.analysis.study import Study
from fslab.errors import UserError
from fslab.runs.reading import load_run
from fslab.runtime.paths import ROOT
from support.image_runs import AS_POSTED, REVERSED, host_only, made_up_run, run_on_disks

# Not in alphabetical order, and with characters that LaTeX and matplotlib obey.
DISKS = {"Zed's SSD": AS_POSTED, "50% & $5_{x}$": REVERSED}


def only_section(run, **parameters):
    (section,) = study_report("images", run, Parameters.saved(**parameters)).sections
    return section


def answers(run, **parameters):
    said = study_report("images", run, Parameters.saved(**parameters)).answers
    return [" ".join(str(answer).split()) for answer in said]


def words(section):
    return " ".join(" ".join(section.advice).split())


def cells(section, title):
    (table,) = (table for table in section.tables if table.title == title)
    return {(each.row, each.column): each for each in table.measures}


def test_a_mac_is_told_the_format_the_gain_and_the_command(tmp_path):
    run = made_up_run(tmp_path, AS_POSTED, noise=1e-7)
    section, (plain, encrypted, bands) = only_section(run), answers(run)
    # The harmonic means of writing and reading are 4.945 for UDSB and 2.095 for UDSP.
    assert plain == "Yes, on scratch 1: 2.4× as fast as UDSP. Post: 4.8× a flat image, also yes."
    assert "as fast as UDRW AES" in encrypted
    assert bands.startswith("Yes, on scratch 1: 16 MiB is the best size, and streams at least 1.36× as fast.")
    assert words(section).startswith("Use UDSB (a sparse bundle)")
    assert section.commands == [
        "hdiutil create -size 100g -type SPARSEBUNDLE -fs APFS -imagekey sparse-band-size=32768 "
        "-volname Data Data.sparsebundle"
    ]


def test_if_every_read_came_from_a_cache_the_writes_decide_and_the_answer_says_so(tmp_path):
    def cached(row):
        return row | {"cache": "warm"} if row.get("operation") == "read" else row

    run = made_up_run(tmp_path, AS_POSTED, noise=1e-7, change=cached)
    plain = answers(run)[0]
    assert plain.startswith("Yes") and "for writes alone (no read was cold)" in plain
    assert "-type SPARSEBUNDLE" in only_section(run).commands[0]


def test_the_advice_follows_the_parameters(tmp_path):
    run = made_up_run(tmp_path, AS_POSTED)
    reading, locked = only_section(run, write_share=0), only_section(run, encrypted=True)
    assert words(reading).startswith("No format is clearly the fastest") and not reading.commands
    assert words(locked).startswith("Use UDSB") and "-encryption AES-256" in locked.commands[0]


def test_each_disk_has_its_own_advice_in_the_order_of_the_labels(tmp_path):
    report = study_report("images", run_on_disks(tmp_path, DISKS))
    assert [(each.disk, words(each)[:8]) for each in report.sections] == [
        ("Zed's SSD", "Use UDSB"),
        ("50% & $5_{x}$", "Use UDSP"),
    ]
    writes = [cells(each, "Transfer speed")["UDSB", "Write"].estimate.value for each in report.sections]
    assert writes == pytest.approx([4800, 1000], rel=0.02)
    (verdict,) = (each for each in report.verdicts if "(I1)" in each.sentence)
    assert verdict.sentence.lower().index("supported") < verdict.sentence.lower().index("contradicted")
    first, second = map(verdict.detail.index, DISKS)
    assert first < second


def test_without_stored_labels_the_tenth_folder_follows_the_second(tmp_path):
    run = run_on_disks(tmp_path, {"scratch 10": AS_POSTED, "scratch 2": AS_POSTED}, repetitions=1)
    del run.info["config"]["labels"]
    assert [setting.location for setting in data.settings(run)] == ["scratch 2", "scratch 10"]


def test_freebsd_has_one_format_and_is_told_its_cost(tmp_path):
    run = made_up_run(tmp_path, AS_POSTED, "freebsd", noise=1e-7)
    section = only_section(run)
    assert answers(run) == ["No, on scratch 1: 0.26× its speed, with md."]
    assert not (section.advice or section.commands)
    assert {row for row, _ in cells(section, "Transfer speed")} == {"host", "md", "md AES"}
    assert {table.evidence for table in section.tables} == {"analogue"}


def test_a_bare_volume_alone_is_still_reported(tmp_path):
    section = only_section(made_up_run(tmp_path, AS_POSTED, "linux", change=host_only))
    assert not section.advice
    assert [table.title for table in section.tables] == ["Transfer speed", "Streaming compression"]
    alone = cells(section, "Streaming compression")["host, 8 threads", "CPU alone"]
    assert len(alone.samples) == 7 and alone.estimate.value == pytest.approx(9000, rel=0.02)


def test_two_repetitions_name_no_winner_and_no_command(tmp_path):
    section = only_section(made_up_run(tmp_path, AS_POSTED, repetitions=2))
    assert not (section.advice or section.commands)


def test_a_tie_is_called_a_tie(tmp_path):
    level = {"speeds": dict.fromkeys(AS_POSTED["speeds"], (2, 2)), "bands": dict.fromkeys((2, 8, 16, 64), 1)}
    run = made_up_run(tmp_path, AS_POSTED | level, noise=0.05)
    assert words(only_section(run)).startswith("No format is clearly the fastest")
    assert [answer[:2] for answer in answers(run)] == ["No"] * 3


@pytest.mark.parametrize("column", ["stage", "operation", "threads", "band_size"])
def test_a_run_with_only_some_tables(tmp_path, column):
    section = only_section(made_up_run(tmp_path, AS_POSTED, change=lambda row: column in row and row))
    assert len(section.tables) == 1 + (column == "threads")
    assert bool(section.advice) == (column == "operation")


def test_two_file_systems_share_a_section_and_its_bare_volume(tmp_path):
    def split(row):
        inside = "hfsplus" if row["filesystem"] and row["repetition"] > 5 else row["filesystem"]
        warm = row.get("operation") == "read" and row["random_size"] and row["layout"] == "host"
        return row | {"filesystem": inside} | ({"cache": "warm"} if warm else {})

    section = only_section(made_up_run(tmp_path, AS_POSTED, repetitions=10, change=split))
    assert words(section).count("Use UDSB") == 2
    assert [command.split(" -fs ")[1].split()[0] for command in section.commands] == ["APFS", "HFS+J"]
    speeds = cells(section, "Transfer speed")
    assert [len(speeds[row, "Write"].samples) for row in ("host", "UDSB", "UDSB HFS+")] == [10, 5, 5]
    assert section.discarded == ["Reads that failed their cache check are left out: 10 on host."]


def test_reads_without_proof_are_kept_and_counted(tmp_path):
    def uncounted(row):
        return row | {"cache": "unknown"} if row.get("operation") == "read" else row

    section = only_section(made_up_run(tmp_path, AS_POSTED, "freebsd", change=uncounted))
    assert section.discarded == [f"Reads that no counter could prove cold are kept: {3 * 7 * 17}."]


def test_every_sample_of_a_real_run_is_in_the_report():
    run = load_run(ROOT / "tests/runs/format-1", "smoke")
    section = only_section(run)
    for title, table in (
        ("Streaming compression", "streaming"),
        ("Streaming compression by band size", "bands"),
    ):
        rows = data.proved(run.table(f"images_{table}"))
        reported = [sample for measure in cells(section, title).values() for sample in measure.samples]
        assert sorted(reported) == pytest.approx(sorted(rows["bytes"] / rows["seconds"] / 1e6))


@pytest.mark.parametrize(
    ("name", "value", "cure"),
    [
        ("confidence", 95, "from 0.5 to 0.9999"),
        ("write_share", 50, "from 0 to 1"),
        ("write_share", "half", "from 0 to 1"),
        ("write_share", math.nan, "from 0 to 1"),
        ("encrypted", "false", "True or False"),
    ],
)
def test_a_wrong_parameter_is_told_what_is_right(name, value, cure):
    with pytest.raises(UserError, match=f"{name} cannot be .*\n.*{cure}"):
        Parameters.saved(**{name: value})


@pytest.fixture
def on_two_disks(tmp_path, monkeypatch):
    monkeypatch.setenv("FSLAB_KEPT_RUNS", str(tmp_path / "kept"))
    made_up_run(tmp_path / "kept/linux-images", AS_POSTED, "linux")
    run_on_disks(tmp_path / "current", DISKS)
    return lambda location, **how: Study(
        "images", Parameters.saved(location=location), current_run=tmp_path / "current", **how
    )


@pytest.mark.parametrize("location", ["zed's ssd", 2, ["scratch 1"]])
def test_an_unknown_location_is_told_the_labels(on_two_disks, location):
    with pytest.raises(UserError, match="location cannot be") as error:
        data.require_location(on_two_disks(location).runs, location)
    assert all(repr(label) in str(error.value) for label in ("scratch 1", *DISKS))


@pytest.mark.parametrize(("location", "verdict"), [(None, "supported"), ("50% & $5_{x}$", "contradicted")])
def test_location_chooses_the_figures_the_numbers_and_the_verdict(on_two_disks, location, verdict):
    disk = location or "Zed's SSD"
    joined = on_two_disks(location)
    assert [each.location for each in data.drawn(joined.runs, location)] == ["scratch 1", disk]
    assert data.described(joined.runs, location).origin == "kept run linux-images"
    leading = on_two_disks(location, article="current")
    assert data.described(leading.runs, location).origin == f"your run, apfs images on {disk}"
    assert next(each for each in leading.findings(leading.runs.current) if each.id == "I1").verdict == verdict
