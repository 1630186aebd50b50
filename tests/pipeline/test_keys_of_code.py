"""Which edits to our own sources change which keys. The edits are made to a copy of the project."""

import json
import shutil
import subprocess
import sys

import pytest

from fslab.pipeline.essence import c_essence
from fslab.runtime.paths import ROOT

# Plans once, and then keys the same units after each edit. No volume counts as having an obstacle.
KEYS_AFTER_EDITS = """
import dataclasses, importlib, json, pathlib, sys
from fslab import config
from fslab.pipeline import key, reachable
from fslab.hosts.site import Site

def plan(system):
    site = Site(config.load({"scale": "smoke", "scratch": [sys.argv[1]], "study.mail.corpus": "synthetic"}))
    site.host.facts = dataclasses.replace(site.host.facts, os=system)
    modules = {study: importlib.import_module(f"fslab.studies.{study}") for study in config.STUDIES}
    return [(site, study, unit) for study, module in modules.items() for unit in module.units(site)]

def keys():
    return {f"{site.host.facts.os} {study}/{unit.name}": key.unit_key(site, study, unit, {})
            for site, study, unit in units}

units = plan("linux") + plan("darwin")
before, answers = keys(), []
for edits in json.load(sys.stdin):
    originals = {}
    for file, old, new in edits:
        path = pathlib.Path(file)
        originals.setdefault(path, path.read_text())
        assert old in path.read_text(), f"{file} no longer holds {old}"
        path.write_text(path.read_text().replace(old, new))
    for cached in (reachable._module, reachable._examine, key._c):
        cached.cache_clear()
    answers.append([name for name, after in keys().items() if after != before[name]])
    for path, text in originals.items():
        path.write_text(text)
print(json.dumps(answers))
"""

PY = "workflow/fslab/"
HARMLESS = [
    (PY + "volumes/apple.py", "\nclass AppleImage", "\n# A comment.\nclass AppleImage"),
    (PY + "volumes/loop.py", "Make `image`, empty.", "Another docstring."),
    (PY + "volumes/loop.py", "def trim(self) -> bool:", "def trim(\n        self,\n    ) -> int:"),
    (PY + "volumes/loop.py", "Load the loop module", "Another cure"),
    (PY + "volumes/loop.py", "\nclass LoopImage", "\ndef unused():\n    pass\n\nclass LoopImage"),
    (PY + "studies/enumeration/aged_tree.py", "Measure again.", "Another message."),
    (PY + "studies/compression/layout.py", "goes on with one method fewer", "says something else"),
    (PY + "studies/enumeration/costs.py", "opening=0.5", "opening=9"),
    (PY + "studies/compression/costs.py", "0.45", "9"),
    (PY + "studies/images/costs.py", "500e6", "9"),
    (PY + "studies/mail/costs.py", "3000", "9"),
    (PY + "volumes/md.py", '"mdconfig"', '"only-freebsd-runs-this"'),
    (PY + "volumes/mounted.py", '"borrowed-folder"', '"no-unit-here-uses-this"'),
    (PY + "studies/enumeration/conditions.py", '"ufs"', '"only-freebsd-runs-this"'),
    (PY + "hosts/guest/init.sh", "set -e", "# A comment.\nset -e"),
    (PY + "analysis/stats.py", "\ndef ", "\ndef renamed_"),
    ("native/fs-walk.c", "int main(", "/* A comment. */\nint main("),
    ("native/lib/os_freebsd.c", "#include", "int more;\n#include"),
]

# Each edit, and the units whose key it must change. One that is not named must keep its key.
TELLING = {
    "an option of mkfs": (
        (PY + "volumes/loop.py", '"-b4096"', '"-b1024"'),
        "linux compression/timed-1, linux enumeration/timed, linux images/transfer, linux images/space, "
        "linux images/streaming, linux images/bands",
    ),
    "the guest's mount options": (
        (PY + "volumes/guest.py", "readwrite,noatime", "readwrite"),
        "linux compression/traced, linux enumeration/traced, linux enumeration/sweeps",
    ),
    "the guest's first process": (
        (PY + "hosts/guest/init.sh", "vm.dirty_ratio=60", "vm.dirty_ratio=6"),
        "linux compression/traced, linux enumeration/traced, linux enumeration/sweeps",
    ),
    "a Mac's branch of the conditions": (
        (PY + "studies/images/conditions.py", '"UDSP": "growing"', '"UDSP": "flat"'),
        "darwin images/transfer, darwin images/space, darwin images/streaming, darwin images/bands",
    ),
    "the proof of a cold walk": (
        (PY + "studies/enumeration/timed.py", "LEAST_BYTES_PER_FILE = 8", "LEAST_BYTES_PER_FILE = 9"),
        "linux enumeration/timed, darwin enumeration/timed",
    ),
    "a module that is chosen at run time": (
        (PY + "volumes/compressed/hfsplus.py", "_OWNER_FLAGS = 41", "_OWNER_FLAGS = 40"),
        "linux compression/traced",
    ),
    "a program": (
        ("native/fs-stream.c", "int main(", "int more;\nint main("),
        "linux images/streaming, linux images/bands, darwin images/streaming, darwin images/bands",
    ),
}


@pytest.fixture(scope="module")
def changes(tmp_path_factory):
    copy = tmp_path_factory.mktemp("project")
    for part in ("workflow", "native", "config"):
        shutil.copytree(ROOT / part, copy / part)
    shutil.copy(ROOT / "Snakefile", copy)
    edits = {"harmless": HARMLESS} | {name: [edit] for name, (edit, _) in TELLING.items()}
    script = f"import sys; sys.path.insert(0, {str(copy / 'workflow')!r})\n{KEYS_AFTER_EDITS}"
    argv = [sys.executable, "-c", script, tmp_path_factory.mktemp("scratch")]
    done = subprocess.run(
        argv, cwd=copy, input=json.dumps([*edits.values()]), capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return dict(zip(edits, json.loads(done.stdout), strict=True))


def test_comments_messages_estimates_and_unused_code_change_no_key(changes):
    assert changes["harmless"] == []


@pytest.mark.parametrize("name", TELLING)
def test_an_edit_changes_the_keys_of_the_units_that_run_it(changes, name):
    assert sorted(changes[name]) == sorted(TELLING[name][1].split(", "))


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("int a; // one\n", "/* two\n lines */\n  int  a;", True),
        ("int a; /* it's */ int b;", "int a; int b;", True),
        ('fail("no %s", path);', 'fail("cannot "\n "%s", path);', True),
        ('open("a /* b */");', 'open("a /* c */");', False),
        ('open("a  b");', 'open("a b");', False),
        ("char c = '\"'; int a; // \"", "char c = '\"'; int b; // \"", False),
        ("#define F(x) x", "#define F (x) x", False),
        ("#define A\nint b;", "#define A int b;", False),
    ],
)
def test_what_counts_in_c(first, second, same):
    assert (c_essence(first) == c_essence(second)) is same
