"""Each Python example of the README and the manual runs as printed, in a process of its own."""

import json
import os
import subprocess
import sys

import pytest

from fslab import traces
from fslab.runs.reading import load_run
from fslab.runtime.paths import ROOT
from support.manual import all_blocks
from support.runs import write_run

# The example in article.md is a notebook's cell, and needs the cells above it.
EXAMPLES = [
    pytest.param(page, text, id=page, marks=[pytest.mark.guest] if page == "guest.md" else [])
    for page, language, text in all_blocks()
    if language == "python" and page != "article.md"
]

# What an example that makes this call prints if it had data to work on.
PRINTS = {
    "disk.cost(": "seek",
    "replayed_traces(": "apfs",
    "scan.walk(": "1000 files",
    "traces.counts(": "bytes",
    'table("mail_sizes")': "bytes",
}


@pytest.fixture
def folder(tmp_path, scratch_parent):
    """A reader's working folder, with settings and a last run. The run has replayed one short trace."""
    (tmp_path / "config").mkdir()
    settings = {"scratch": str(scratch_parent), "labels": [], "target": None, "sudo": False}
    (tmp_path / "config/config.yaml").write_text(json.dumps(settings))
    sizes = load_run(ROOT / "tests/runs/format-2", "smoke").table("mail_sizes").drop(columns="run")
    replay = {"scratch": "Disk", "medium": "hard-disk", "source_run": "kept", "filesystem": "apfs"}
    replay |= {"variant": "plain", "files": 2, "cycle": 0, "depth": 1, "pause_seconds": 1e-4, "seconds": 0.02}
    replay |= {
        "requests": 2,
        "trace_requests": 2,
        "trace": traces.encode(traces.Trace.of([(9, 1), (900, 1)])),
    }
    tables = {"mail_sizes": sizes.to_dict("records"), "enumeration_replays": [replay]}
    write_run(tmp_path / "results/run", {}, tables)
    return tmp_path


@pytest.mark.parametrize(("page", "text"), EXAMPLES)
def test_the_example_runs(page, text, folder, request):
    if page == "guest.md":
        request.getfixturevalue("guest_folder")  # which skips where the guest cannot run
    environment = os.environ | {"FSLAB_IGNORE_CONFIG_FILES": ""}
    done = subprocess.run(
        [sys.executable, "-c", text], cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    assert all(printed in done.stdout for call, printed in PRINTS.items() if call in text)
