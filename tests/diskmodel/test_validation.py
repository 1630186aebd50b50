"""The model against real drives, and the unit and the kept run that record it."""

import lzma
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fslab.analysis import disk, disk_validation
from fslab.commands import remeasure
from fslab.diskmodel import measured, validation
from fslab.errors import UserError
from fslab.pipeline import key
from fslab.pipeline.privacy import public_config
from fslab.runs.reading import load_run
from fslab.runtime.paths import ROOT
from fslab.studies import enumeration
from fslab.studies.enumeration import drives
from support.columns import unexplained_columns

TRACE = "R Hit 1000 8 9000.0 30000.0\nR Hit 1008 8 1000.0 500.0\nW Hit 90000 4 700.0 1.0\n"
SEEKS = "Seek distances measured: 3\n1,\t1.2\n100,\t2.0\n10001,\t10.8\n"


def kept(name="drive-validation"):
    return load_run(ROOT / "data/runs" / name, name)


@pytest.fixture
def folder(tmp_path):
    """A made-up trace and curve, under the name of a drive that the project describes."""
    folder = tmp_path / "secret traces"
    folder.mkdir()
    (folder / "atlas10k.trace").write_text(TRACE)
    (folder / "atlas10k.seek").write_text(SEEKS)
    return folder


def unit_for(site):
    return next((unit for unit in enumeration.units(site) if unit.name == "drives"), None)


def test_the_kept_run_is_what_the_model_gives_today(samples):
    tables = {}
    for row in drives.rows(samples / "drives"):
        tables.setdefault(f"enumeration_{row.table}", []).append(row.values)
    assert set(tables) == set(kept().info["tables"])
    for name, rows in tables.items():
        fresh = pd.DataFrame(rows)
        pd.testing.assert_frame_equal(kept().table(name)[fresh.columns], fresh, rtol=1e-4, obj=name)


def test_the_kept_run_describes_the_drives_as_the_model_does_today():
    rows = pd.read_csv(measured.DESCRIPTIONS).to_dict("records")
    assert disk_validation.drives(kept()) == {row["label"]: disk.Disk(**row) for row in rows}


def test_the_manual_explains_the_kept_runs_columns():
    assert not unexplained_columns(kept().folder)


def test_it_is_measured_again_only_with_the_traces(folder, monkeypatch, capsys):
    started = []
    monkeypatch.setattr(remeasure, "_run", lambda *arguments: started.append(arguments))
    remeasure.measure_again(["drive-validation"], [], [], dry_run=True)
    assert not started and "study.enumeration.drive_traces=FOLDER" in "".join(capsys.readouterr())
    remeasure.measure_again(
        ["drive-validation"], [], [f"study.enumeration.drive_traces={folder}"], dry_run=True
    )
    assert len(started) == 1


def test_the_model_meets_its_goal_on_the_five_drives():
    for model in (validation.NOMINAL, validation.LEFT_OUT):
        reads = disk_validation.errors(kept(), model).query("kind == 'read'")
        assert len(reads) == 5
        assert reads.error.abs().max() < 0.1
        assert disk_validation.summary(kept()).demerit[model, "read"] == reads.demerit.median() <= 0.1


def test_every_drive_rules_out_a_cache_without_read_ahead():
    nominal, without = (
        disk_validation.errors(kept(), model).query("kind == 'sequential read'").error.abs()
        for model in (validation.NOMINAL, "no read-ahead")
    )
    assert (without > 2 * nominal).all() and (without > 1).all()


def test_the_shared_seek_power_is_the_fit_to_all_curves(samples):
    assert validation.fitted_seek_power(measured.load(samples / "drives")) == disk.Disk.seek_power


def test_a_drive_has_no_part_in_the_power_that_it_is_checked_with(folder):
    (drive,) = measured.load(folder)
    stroke = np.linspace(0, 1, 500)

    def shaped(label, power):
        seconds = replace(drive.disk, seek_power=power).seek(stroke)
        curve = pd.DataFrame({"stroke": stroke, "seconds": seconds})
        return replace(drive, disk=replace(drive.disk, label=label), seeks=curve)

    rows = [
        row for table, row in validation.rows([shaped("a", 0.2), shaped("b", 0.5)]) if table == "drive_seeks"
    ]
    powers = {row["drive"]: row["seek_power"] for row in rows if row["model"] == validation.LEFT_OUT}
    assert powers == {"a": 0.5, "b": 0.2}


def test_the_demerit_compares_distributions_and_not_requests():
    assert validation.demerit(np.array([1.0, 3.0]), np.array([3.0, 1.0])) == 0
    assert validation.demerit(np.array([1.0, 3.0]), np.array([2.0, 2.0])) == 0.5


def test_the_plots_quantiles_rise_on_each_drive():
    table = disk_validation.quantiles(kept())
    assert table.groupby("drive").size().tolist() == [50] * 5
    assert (table.groupby("drive")[["measured_seconds", "modelled_seconds"]].diff().dropna() >= 0).all().all()


def test_disksims_times_are_set_beside_ours_for_the_same_traces():
    table = disk_validation.beside_disksim(kept(), kept("linux-ageing"))
    assert len(table) == 12
    assert table.error.abs().max() < 0.2
    with pytest.raises(ValueError, match="traces of linux-ageing"):
        disk_validation.beside_disksim(kept(), kept())


def test_a_lines_idle_time_comes_before_the_next_request(folder):
    (drive,) = measured.load(folder)
    assert drive.requests.to_dict("list") == {
        "offset": [512_000, 516_096, 46_080_000],
        "bytes": [4096, 4096, 2048],
        "write": [False, False, True],
        "idle": [0, 0.03, 0.0005],
        "seconds": [0.009, 0.001, 0.0007],
    }
    assert list(validation.kinds(drive.requests, drive.disk)) == [
        "read",
        "sequential read",
        "far read",
        "write",
    ]


def test_files_as_people_save_them_give_the_same_rows(folder):
    clean = list(drives.rows(folder))
    header, atlas = measured.DESCRIPTIONS.read_text().splitlines()[:2]
    (folder / "drives.csv").write_bytes(f"\ufeff{header}\r\n{atlas}\r\n\r\n".replace(",", ", ").encode())
    (folder / "atlas10k.trace").unlink()
    (folder / "atlas10k.trace.xz").write_bytes(lzma.compress((TRACE.replace("\n", " \r\n") + "\n").encode()))
    assert list(drives.rows(folder)) == clean


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("atlas10k.trace", "", "not a trace with six columns"),
        ("atlas10k.trace", "R 1000 8 9000.0 1.0\n", "not a trace with six columns"),
        ("atlas10k.trace", TRACE + "R Hit 5 8", "Request 4 of"),
        ("atlas10k.trace", TRACE.replace("W", "X"), "Request 3 of"),
        ("atlas10k.trace", TRACE.replace("1008", "99999999999"), "Request 2 of"),
        ("atlas10k.seek", "title\n1;2\n", "not a seek curve"),
        ("atlas10k.seek", "title\n1,2\n", "from one cylinder to the full stroke"),
        ("drives.csv", "label,colour\na,red\n", "does not describe drives"),
        ("drives.csv", "label,capacity,rate,overhead\natlas10k,1,1,1\n", "and an rpm"),
        ("drives.csv", measured.DESCRIPTIONS.read_text(), "describes barracuda, but there is no"),
    ],
)
def test_a_bad_file_is_named(folder, name, text, message):
    (folder / name).write_text(text)
    with pytest.raises(UserError, match=message) as refusal:
        measured.load(folder)
    assert name in str(refusal.value)


def test_the_unit_is_planned_only_for_a_folder_of_traces(make_site, tmp_path):
    site = make_site()
    assert unit_for(site) is None
    for path, message in ((tmp_path / "none", "is not a folder"), (tmp_path, "has no NAME.trace")):
        site.config.study["enumeration"]["drive_traces"] = str(path)
        with pytest.raises(UserError, match=message):
            unit_for(site)


def test_the_key_covers_the_traces_but_not_their_path(make_site, folder):
    site = make_site(study={"enumeration": {"drive_traces": str(folder)}})

    def identity():
        return key.identity(site, "enumeration", unit_for(site), {})

    first = identity()
    assert "secret" not in repr(
        [public_config(site.config), unit_for(site).parameters, list(drives.rows(folder))]
    )
    moved = shutil.move(folder, folder.with_name("moved"))
    site.config.study["enumeration"]["drive_traces"] = str(moved)
    assert identity() == first
    (moved / "atlas10k.trace").write_text(TRACE.replace("9000", "9001"))
    assert identity() != first
