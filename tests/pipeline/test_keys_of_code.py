"""Which edits to our own sources change which keys. The edits are made to a copy of the project."""

import json
import shutil
import subprocess
import sys

import pytest

from fslab.config import STUDIES
from fslab.pipeline.key import source_files
from fslab.runtime.paths import PACKAGE, ROOT

# Plans once, and then keys the same units after adding a line to each file in turn.
KEYS_AFTER_EDITS = """
import importlib, json, pathlib, sys
from fslab import config
from fslab.hosts.site import Site
from fslab.pipeline import key

settings = config.load({"scale": "smoke", "scratch": [sys.argv[1]], "study.mail.corpus": "synthetic"})
first = Site(settings)
units = [(study, unit) for study in config.STUDIES
         for unit in importlib.import_module(f"fslab.studies.{study}").units(first)]

def keys():
    site = Site(settings, first.host)
    return {f"{study}/{unit.name}": key.unit_key(site, study, unit, [step.label for step in unit.steps])
            for study, unit in units}

before = keys()
answers = {"all": list(before)}
for name in sys.argv[2:]:
    with open(name, "a") as file:
        file.write("\\n")
    after = keys()
    answers[name] = [unit for unit in after if after[unit] != before[unit]]
    before = after
print(json.dumps(answers))
"""

# Each file, and the studies or units whose keys it is in.
EDITS = {
    "workflow/fslab/volumes/loop.py": STUDIES,
    "workflow/fslab/hosts/guest/init.sh": STUDIES,
    "workflow/fslab/studies/images/conditions.py": ["images"],
    "workflow/fslab/zfsmodel/predict.py": ["mail"],
    "native/model/drive.c": ["enumeration"],
    "native/fs-stream.c": ["images/streaming", "images/bands"],
    "native/lib/os_freebsd.c": STUDIES if sys.platform.startswith("freebsd") else [],
    "workflow/fslab/analysis/stats.py": [],
    "workflow/fslab/volumes/.#loop.py": [],
}

# What these decide either cannot change a row, or is in the key as a value: the settings, or a stored run.
NOT_HASHED = ("fslab.config", "fslab.errors", "fslab.runs", "fslab.runtime")


@pytest.fixture(scope="module")
def changes(tmp_path_factory):
    copy = tmp_path_factory.mktemp("project")
    for part in ("workflow", "native", "config"):
        shutil.copytree(ROOT / part, copy / part)
    script = f"import sys; sys.path.insert(0, {str(copy / 'workflow')!r})\n{KEYS_AFTER_EDITS}"
    argv = [sys.executable, "-c", script, tmp_path_factory.mktemp("scratch"), *EDITS]
    done = subprocess.run(argv, cwd=copy, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("file", EDITS)
def test_an_edit_changes_the_keys_that_it_should_and_no_others(changes, file):
    assert changes[file] == [unit for unit in changes["all"] if unit.startswith(tuple(EDITS[file]))]


@pytest.mark.parametrize("study", STUDIES)
def test_all_the_code_that_a_study_imports_is_in_its_key(study):
    script = f"""
import json, sys, fslab.studies.{study}
print(json.dumps({{name: module.__file__ for name, module in sys.modules.items() if name[:6] == "fslab."}}))
"""
    imported = json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=PACKAGE.parent))
    hashed = set(map(str, source_files(study)))
    left_out = [name for name, file in imported.items() if file not in hashed]
    assert [name for name in left_out if not name.startswith(NOT_HASHED)] == ["fslab.studies"]
