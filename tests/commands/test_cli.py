"""What every command has: help, a version, and the exit status that the manual gives."""

import re
import signal
import subprocess
import sys

import pytest
import typer
import yaml
from typer.testing import CliRunner

from fslab import cli
from fslab.runtime.paths import ROOT

COMMANDS = [[name] for name in typer.main.get_command(cli.app).commands]


@pytest.mark.parametrize("command", [[], *COMMANDS], ids=" ".join)
def test_h_is_help(command, monkeypatch):
    monkeypatch.delattr("os.execve")  # or `run` could put Snakemake in the place of pytest
    short, long = (CliRunner().invoke(cli.app, [*command, flag]) for flag in ("-h", "--help"))
    assert (short.exit_code, short.output) == (0, long.output)
    assert short.output.startswith("Usage: ")


def test_the_version_is_the_one_to_cite():
    cited = yaml.safe_load((ROOT / "CITATION.cff").read_bytes())["version"]
    done = CliRunner().invoke(cli.app, ["--version"])
    assert (done.exit_code, done.output.split()[:2]) == (0, ["fslab", cited])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_an_interruption_has_the_status_that_the_manual_gives(number):
    manual = (ROOT / "docs/config.md").read_text().partition("## Exit status")[2]
    (status,) = re.findall(r"^\| (\d+) \|.*interrupted", manual, re.MULTILINE | re.IGNORECASE)
    script = (
        f"from fslab import cli; cli.examining.examine = lambda *_: cli.os.kill(cli.os.getpid(), {number:d})"
    )
    done = subprocess.run([sys.executable, "-c", f"{script}; cli.main()", "doctor"], check=False)
    assert done.returncode == int(status)
