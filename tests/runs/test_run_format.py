"""A run on disk: its traces, its settings, and the manual's account of its columns."""

import csv
import json
import lzma
import shutil

import pandas as pd
import pytest

from fslab import config, traces
from fslab.commands.keep import keep_run
from fslab.errors import UserError
from fslab.pipeline.privacy import PUBLIC_TEXT, public_config
from fslab.runs.reading import load_run
from fslab.runtime.paths import ROOT
from support.columns import unexplained_columns
from support.runs import write_run

KEPT = ROOT / "data" / "runs"
REQUESTS = [(70_000, 2), (5, 1), (6, 300)]


@pytest.fixture
def run(tmp_path):
    rows = [{"cycle": 0, "trace": traces.encode(traces.Trace.of(REQUESTS))}, {"cycle": 1, "trace": None}]
    write_run(tmp_path / "run", {"stand_in": False}, {"enumeration_traces": rows})
    return tmp_path / "run"


@pytest.mark.parametrize("name", ["linux-enumeration", "linux-compression"])
def test_a_kept_run_stored_again_reads_the_same_and_suits_the_csv_module(tmp_path, name):
    old = load_run(KEPT / name, name)
    table = f"{name.removeprefix('linux-')}_traces"
    frame = old.table(table).drop(columns="run")
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    write_run(tmp_path, old.info, {table: rows})
    new = load_run(tmp_path, name)
    assert new.info["format"] == 2
    pd.testing.assert_frame_equal(new.table(table), old.table(table))
    with (tmp_path / f"{table}.csv").open(newline="") as file:
        assert max(len(cell) for row in csv.reader(file) for cell in row) < 100


def test_a_trace_file_is_what_the_manual_says(run):
    with (run / "enumeration_traces.csv").open(newline="") as file:
        with_trace, without = csv.DictReader(file)
    assert without["trace_file"] == ""
    data = lzma.decompress((run / with_trace["trace_file"]).read_bytes())
    count = len(data) // 8
    numbers = [int.from_bytes(data[index::count], "little", signed=True) for index in range(count)]
    assert numbers == [70_000, 5 - 70_002, 0, 2, 1, 300]


def test_keeping_copies_the_traces_and_nothing_of_an_interrupted_copy(run, tmp_path):
    (tmp_path / "runs/.mine").mkdir(parents=True)
    (tmp_path / "runs/.mine/mail_sizes.csv").touch()
    kept = keep_run(run, tmp_path / "runs", "mine")
    trace = traces.decode(load_run(kept, "mine").table("enumeration_traces").trace[0])
    assert list(zip(trace.start, trace.length, strict=True)) == REQUESTS
    assert not (kept / "mail_sizes.csv").exists()


def test_a_cut_missing_or_unlisted_trace_is_refused_by_name(run):
    (trace,) = (run / "traces").iterdir()
    trace.write_bytes(trace.read_bytes()[:-1])
    with pytest.raises(UserError, match=f"traces/{trace.name} is truncated or changed.\nRestore "):
        load_run(run, "mine")
    trace.unlink()
    with pytest.raises(UserError, match=f"cannot read .*{trace.name}.\nDelete .* and run again"):
        load_run(run, "current")
    info = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps(info | {"traces": {}}))
    with pytest.raises(UserError, match=f"does not list traces/{trace.name}"):
        load_run(run, "mine").table("enumeration_traces")


def test_a_new_run_leaves_no_trace_of_the_last(run):
    write_run(run, {}, {"mail_sizes": [{"used_bytes": 1}]})
    assert not list(run.rglob("*.xz"))


def test_the_recorded_settings_give_the_same_config_again():
    given = config.load(
        {
            "scale": "smoke",
            "scratch": ["/a", "/b"],
            "study.mail.timed.repetitions": "9",
            "study.mail.sized.compressions": "off,lz4",
            "study.mail.predicted.zfs_version": "2.10",
            "study.images.transfer.largest": "1GB",
            "study.images.space.largest": "8MB",  # the scale's own, which can still ask for a unit
            "study.enumeration.sweeps.churns": [],
        }
    )
    public = json.loads(json.dumps(public_config(given)))
    assert public["labels"] == ["scratch 1", "scratch 2"]
    assert public["overrides"] == {
        "study.mail.timed.repetitions": 9,
        "study.mail.sized.compressions": ["off", "lz4"],
        "study.mail.predicted.zfs_version": "2.10",
        "study.images.transfer.largest": 10**9,
        "study.images.space.largest": 8 * 10**6,
        "study.enumeration.sweeps.churns": [],
    }
    assert config.load({"scale": public["scale"]}, public["overrides"]).study == given.study


def test_a_private_setting_leaves_only_its_key():
    secrets = {
        "study.compression.own_folder": "/secret",
        "study.compression.dataset": "secret/bench",
        "study.mail.dataset": "secret/bench",
        "study.enumeration.volumes": ["/secret"],
        "study.enumeration.snapshot_command": ["secret", "{mount}", "{name}"],
    }
    public = public_config(
        config.load(secrets, {"mail": "/secret", "target": "secret", "scratch": "/secret"})
    )
    assert sorted(public["private"]) == sorted(secrets)
    assert "secret" not in json.dumps(public)


def test_no_setting_that_takes_free_text_is_public():
    def rules(section):
        for name, rule in section["properties"].items():
            yield from rules(rule) if "properties" in rule else [(name, rule.get("items", rule))]

    public = [
        (name, rule) for name, rule in rules(config.schema()["properties"]["study"]) if name in PUBLIC_TEXT
    ]
    assert {name for name, _ in public} == PUBLIC_TEXT
    fields = [field for _, rule in public for field in rule.get("properties", {"": rule}).values()]
    assert all(
        "enum" in rule or "pattern" in rule or rule["type"] in ("integer", "boolean") for rule in fields
    )


@pytest.mark.parametrize("folder", sorted(KEPT.iterdir()), ids=lambda folder: folder.name)
def test_the_manual_explains_every_column_of_a_kept_run(folder):
    assert not unexplained_columns(folder)


def test_a_column_that_only_another_table_has_counts_as_unexplained(tmp_path):
    write_run(tmp_path, {}, {"mail_sizes": [{"used_bytes": 1, "workload": "delivery"}]})
    assert unexplained_columns(tmp_path) == ["mail_sizes.workload"]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(1)", "\t=1+1", "\r=1+1", "a\r=1+1"])
def test_no_text_becomes_a_formula_in_a_spreadsheet(tmp_path, text):
    write_run(tmp_path, {}, {"enumeration_scans": [{"written_by": text, "change": -1.5}]})
    with (tmp_path / "enumeration_scans.csv").open(newline="") as file:
        (row,) = csv.DictReader(file)
    assert row["written_by"][0] in "'a"
    table = load_run(tmp_path, "mine").table("enumeration_scans")
    assert table.written_by[0].endswith(text.replace("\r", "\n"))
    assert table.change[0] == -1.5


@pytest.mark.parametrize(
    "place",
    [
        *(
            "machine",
            "config",
            "date",
            "commit",
            "system",
            "units",
            "skipped",
            "failed",
            "stand_in",
            "traces",
        ),
        *("machine/0/cores", "machine/0/kernel", "config/scale", "config/seed", "units/0/study"),
        *("units/0/seconds", "units/0/volumes/0/name", "tables/mail_sizes/text_columns"),
    ],
)
def test_a_key_of_run_json_that_is_missing_or_of_the_wrong_type_is_named(tmp_path, place):
    shutil.copytree(ROOT / "tests/runs/format-2", tmp_path, dirs_exist_ok=True)
    section = info = json.loads((tmp_path / "run.json").read_text())
    *parents, key = place.split("/")
    for parent in parents:
        section = section[int(parent) if parent.isdigit() else parent]

    def assert_refused(words):
        (tmp_path / "run.json").write_text(json.dumps(info))
        with pytest.raises(UserError, match=f"The run mine is damaged: run.json {words}"):
            load_run(tmp_path, "mine")

    section[key] = [[7]]
    assert_refused(f"has a wrong value in {place}")
    del section[key]
    assert_refused(f"lacks {key}")
