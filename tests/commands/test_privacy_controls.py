"""Wherever a user's files are read, a refusal by a Mac's privacy controls names Full Disk Access."""

import subprocess

import pytest

from fslab.runtime.paths import ROOT
from support.pipeline import start


@pytest.mark.parametrize("flags", [[], ["-DHIDDEN"]], ids=["visible", "hidden"])
@pytest.mark.parametrize(
    "command",
    [
        "zfs {}",
        "scan {}/message",
        "doctor scale=smoke studies=mail mail={}",
        "doctor scale=smoke studies=compression study.compression.own_folder={}",
    ],
)
def test_the_cure_is_named(mac, put, tmp_path, monkeypatch, command, flags):
    folder = put(tmp_path / "Guarded/V10", {"message": b"Subject: x\n\n"})
    source = ROOT / "tests/standins/native/privacy.c"
    subprocess.run(["cc", "-shared", "-fPIC", *flags, source, "-o", tmp_path / "privacy.so"], check=True)
    monkeypatch.setenv("LD_PRELOAD", str(tmp_path / "privacy.so"))
    with start(tmp_path, *(word.format(folder) for word in command.split())) as process:
        said = process.communicate(timeout=300)[0]
    assert process.returncode and "Full Disk Access" in " ".join(said.split()), said
