"""A setting has the value that was meant, or is refused with the cause, whichever command reads it."""

import json
import os
import subprocess
import sys
from dataclasses import asdict
from functools import reduce
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fslab import cli, config
from fslab.config.workflow import run_config, snakemake_command
from fslab.errors import UserError
from fslab.runtime.paths import PACKAGE, ROOT

CHURN, SWEEP = "study.enumeration.churn", "study.compression.sweep"
FILES, VERSION = "study.enumeration.timed.files", "study.mail.predicted.zfs_version"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.yaml").write_text("seed: 010\nscale: full\n")
    Path("b.yaml").write_text("scale: smoke\nstudy: {mail: {predicted: {zfs_version: 2.10}}}\n")


def at(loaded, key):
    return reduce(dict.get, key.split("."), asdict(loaded))


def from_file(text):
    Path("settings.yaml").write_text(text)
    return run_config(["--configfile", "settings.yaml"])


def from_words(key, typed):
    return run_config(["--config", f"{key}={typed}"])


READERS = [from_words, lambda key, typed: from_file(f"{key}: {typed}\n")]


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize(
    ("key", "typed", "meant"),
    [
        ("seed", "010", 10),
        ("seed", "0x10", 16),
        ("mail", "2024.10", "2024.10"),
        ("scratch", '"/x/Backup #2"', ["/x/Backup #2"]),
        (VERSION, "2.10", "2.10"),
        (CHURN, "5e-2", 0.05),
        (FILES, "1e6", 1000000),
        ("study.compression.largest", "1.5e9", 1500000000),
        (SWEEP, "65_536", [65536]),
        (SWEEP, "[65, 536]", [65, 536]),
        (SWEEP, "500,2000,300KB", [500, 2000, 300000]),
        ("study.enumeration.sweeps.counts", "250,500,1000", [250, 500, 1000]),
        ("study.images.streaming.threads", "1,128", [1, 128]),
    ],
)
def test_the_value_meant(read, key, typed, meant):
    assert repr(at(read(key, typed), key)) == repr(meant)


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize(
    ("key", "typed", "words"),
    [
        *(
            (CHURN, typed, "Bad value for study.enumeration.churn")
            for typed in ("nan", ".nan", "inf", "0,05")
        ),
        ("study.enumeration.sweeps.churns", "[0.1, NaN]", "not of type 'number'"),
        *(
            (SWEEP, typed, "one number or several")
            for typed in ("65,536", "2000, 65,536", "1,5MB", "4,096,9")
        ),
        *((SWEEP, typed, "without thousands separators") for typed in ("[4,096]", "[2000, 65,536]")),
        (SWEEP, "65.536", "Write a size"),
        *((FILES, typed, "not of type 'integer'") for typed in ("4,000", "4.000", "1.2345e3")),
        ("study", "{mail: {corpus: synthetic, corpus: synthetic}}", "corpus twice"),
    ],
)
def test_a_doubtful_value_is_refused(read, key, typed, words):
    with pytest.raises(UserError, match=words):
        read(key, typed)


def test_nan_from_a_program_is_refused():
    with pytest.raises(UserError, match="churn"):
        config.load({CHURN: float("nan")})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("scratch: /x/Backup #2\n", "Put the whole path in quotes, in line 1"),
        (f"{CHURN}: 0.1\nstudy:\n  enumeration: {{churn: 0.2}}\n", "churn twice"),
        ("seed: 1\nscale:\xa0smoke\nsudo: no\n", "Line 2 holds a no-break space"),
        ("study:\n\tmail: {}\n", "Line 2 holds a tab"),
        ('{"seed": 1, "seed": 2}', "seed twice"),
    ],
)
def test_a_doubtful_file_is_refused(text, words):
    with pytest.raises(UserError, match=words):
        from_file(text)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"study": {"mail": {part: {"messages": 7} for part in ("sized", "timed")}}}, indent="\t"),
        "study:\n  images: ~\n  mail:\n    sized: &few {messages: 7}\n    timed: {<<: *few}\n",
    ],
)
def test_files_that_snakemake_reads(text):
    assert from_file(text) == config.load({"study.mail.sized.messages": 7, "study.mail.timed.messages": 7})


@pytest.mark.parametrize(
    ("line", "passed_on"),
    [
        ("--config seed=10 scale=smoke", ""),
        ("measure -n -C seed=10 scale=smoke --cores 16", "measure -n --cores 16"),
        ("--config=seed=10 measure -Cscale=smoke", "measure"),
        ("-nC seed=10 scale=smoke --report r.html", "-n --report r.html"),
        ("--config seed=10 scale=full --directory x --config scale=smoke -- paper", "--directory x -- paper"),
        ("--config scale=smoke --configfile a.yaml --resources mem_mb=9", "--resources mem_mb=9"),
        ("--configfiles a.yaml b.yaml", ""),
        ("--configfile=a.yaml -n --configfile b.yaml", "-n"),
    ],
)
def test_each_form_of_the_options(line, passed_on, monkeypatch):
    loaded = run_config(line.split())
    assert (loaded.seed, loaded.scale) == (10, "smoke")
    started = []
    monkeypatch.setattr(os, "execve", lambda _, command, environment: started.append(command))
    assert CliRunner().invoke(cli.app, ["run", *line.split()]).exit_code == 0
    assert started == [snakemake_command([])[0] + passed_on.split()]


@pytest.mark.parametrize(
    "line",
    [
        f"--configfile a.yaml b.yaml --config {CHURN}=0.05",
        f"--configfile a.yaml --configfiles=b.yaml -C{CHURN}=0.05",
        f"{CHURN}=0.5 --configfile a.yaml b.yaml {CHURN}=0.05 --probe",
    ],
)
def test_doctor_takes_the_same_forms(line, monkeypatch):
    examined = []
    monkeypatch.setattr(cli.examining, "examine", lambda loaded, probe: examined.append(loaded) or True)
    assert CliRunner().invoke(cli.app, ["doctor", *line.split()]).exit_code == 0
    assert examined == [config.load({"seed": 10, "scale": "smoke", VERSION: "2.10", CHURN: 0.05})]


def test_two_settings_of_one_section_both_hold():
    loaded = run_config(["-C", "study={enumeration: {churn: 0.05}}", "study={enumeration: {cycles: 2}}"])
    assert (at(loaded, CHURN), at(loaded, "study.enumeration.cycles")) == (0.05, 2)


def test_the_working_folder_is_the_one_that_snakemake_will_use(monkeypatch):
    monkeypatch.delenv("FSLAB_IGNORE_CONFIG_FILES")
    Path("x/config").mkdir(parents=True)
    Path("x/config/config.yaml").write_text("seed: 77\n")
    assert run_config(["--directory", "x", "--configfile", "b.yaml"]).seed == 77


SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile"), "--cores=1"]
RUN = [sys.executable, "-m", "fslab", "run"]

# Takes the Snakefile's place, prints the settings that a job of the real one would get, and stops.
SHOW = f"""
import dataclasses, json, os
include: {str(ROOT / "Snakefile")!r}
print(json.dumps(dataclasses.asdict(session.config)), flush=True)
os._exit(0)
"""


def finished(*command):
    Path("Show.smk").write_text(SHOW)
    environment = os.environ | {"PYTHONPATH": str(PACKAGE.parent)}
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300, check=False)


def shown(*command):
    done = finished(*command)
    assert done.returncode == 0, done.stderr
    return config.Config(**json.loads(done.stdout.splitlines()[-1]))


@pytest.mark.pipeline
@pytest.mark.parametrize(
    ("command", "churn"), [(RUN, f"{CHURN}=0.05"), (SNAKEMAKE, "study={enumeration: {churn: 0.05}}")]
)
def test_the_snakefile_gets_what_was_typed(command, churn):
    words = ["--configfile", "a.yaml", "b.yaml", "-C", "mail=2024.10", "-C", "scratch=/x/Backup #2", churn]
    meant = {"seed": 10, "scale": "smoke", VERSION: "2.10", CHURN: 0.05, "mail": "2024.10"}
    got = shown(*command, "--snakefile", "Show.smk", "--directory", "x", *words)
    assert got == config.load(meant, {"scratch": ["/x/Backup #2"]})


@pytest.mark.pipeline
def test_a_profile_gives_settings_below_those_typed():
    Path("profile").mkdir()
    Path("profile/config.yaml").write_text("config: [seed=010, mail=2024.10, scale=full]\n")
    got = shown(*RUN, "--snakefile", "Show.smk", "--profile", "profile", "--config", "scale=smoke")
    assert (got.seed, got.mail, got.scale) == (10, "2024.10", "smoke")


@pytest.mark.pipeline
def test_values_from_snakemakes_api_stay_as_they_are():
    script = """
from pathlib import Path
from snakemake import api
settings = api.ConfigSettings(config={"target": None, "mail": "2024.10", "scratch": ["/a,b"]})
with api.SnakemakeApi() as snakemake:
    snakemake.workflow(api.ResourceSettings(cores=1), settings, snakefile=Path("Show.smk")).list_rules()
"""
    got = shown(sys.executable, "-c", script)
    assert (got.target, got.mail, got.scratch) == (None, "2024.10", ["/a,b"])


@pytest.mark.pipeline
@pytest.mark.parametrize(
    ("command", "words"),
    [
        ([*RUN, "--configfile", "absent.yaml"], "Cannot read the config file absent.yaml"),
        ([*SNAKEMAKE, "--configfile", "twice.yaml"], "seed twice"),
        ([*SNAKEMAKE, "-d", "x", "--configfile", "a.yaml", "--configfile", "b.yaml"], "all but the last"),
    ],
)
def test_what_cannot_be_recovered_stops_the_run(command, words):
    Path("twice.yaml").write_text("seed: 1\nseed: 2\n")
    done = finished(*command, "-n")
    assert done.returncode == 2
    assert words in done.stderr
    assert "Traceback" not in done.stderr


def test_a_pipe_is_not_emptied_before_the_run():
    os.mkfifo("pipe")
    with pytest.raises(UserError, match="is a pipe"):
        run_config(["--configfile", "pipe"])
