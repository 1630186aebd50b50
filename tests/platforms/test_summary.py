"""The workflow's summary page, and that the manual, the tests and the workflow name the same checks."""

import json
import os
import re
import runpy
import subprocess
import sys

import pytest
import yaml

from fslab.runtime.paths import ROOT
from fslab.volumes.zfs.dataset import RIGHTS

SCRIPT = ROOT / "scripts/platform_summary.py"

MANUAL = """
### Unconfirmed assumptions on macOS

| Assumption | If it is wrong | Check |
|---|---|---|
| `a` holds. | Harm. | `test_a` |
| B holds. | Harm. | `test_b` |
| C holds. | Harm. | `test_c` |
| D holds. | Harm. | `test_d` |
| It installs. | Harm. | the step `setup` |
| E holds. | `Harm`. | none: it needs a disk |

### Unconfirmed assumptions on FreeBSD

| Not | an | assumption |
"""

TESTS = """
import pytest
def test_a(): pass
@pytest.mark.parametrize("n", [1, 2])
def test_b(n): assert n == 1, "tool: </pre>\\n\\n# belegt"
def test_c(): pytest.skip("no ASIF")
def test_d(no_such_fixture): pass
"""


def summary(folder, setup):
    (folder / "manual.md").write_text(MANUAL)
    steps = {"STEPS": json.dumps({"setup": {"outcome": setup}})}
    argv = [sys.executable, "-S", SCRIPT, folder / "manual.md", "macos", folder]
    page = subprocess.check_output(argv, env=os.environ | steps, text=True)
    return re.findall(r"^\|.* \| (.*) \|$", page, re.MULTILINE)[1:], page


def test_each_assumption_has_its_result_and_each_failure_its_output(tmp_path):
    (tmp_path / "test_it.py").write_text(TESTS)
    argv = [sys.executable, "-m", "pytest", "test_it.py", "--junitxml=junit.xml"]
    subprocess.run(argv, cwd=tmp_path, capture_output=True, check=False)
    results, page = summary(tmp_path, "success")
    failed = "**did not hold**"
    assert results == ["held", f"{failed} in 1 of 2 cases", "not tried", failed, "held", "not tried"]
    assert re.findall(r"^### (.*) failed", page, re.MULTILINE) == ["test_b[2]", "test_d"]
    assert "tool: &lt;/pre&gt;" in page and "# belegt" in page


def test_after_a_failed_set_up_nothing_is_said_to_hold(tmp_path):
    (tmp_path / "setup.log").write_bytes(b"noise\n" * 500_000 + b"no such package \xff\n")
    results, page = summary(tmp_path, "failure")
    assert results == ["not tried"] * 4 + ["**did not hold**", "not tried"]
    assert "no such package" in page and len(page) < 10_000


@pytest.mark.parametrize("system", ["macos", "freebsd"])
def test_the_manual_names_every_test_and_only_checks_that_exist(system):
    rows = runpy.run_path(SCRIPT)["assumptions"]((ROOT / "docs/setup.md").read_text(), system)
    named = {check for _, check in rows if check}
    tests = re.findall(
        r"^def (test_\w+)", (ROOT / f"tests/platforms/test_{system}.py").read_text(), re.MULTILINE
    )
    steps = yaml.safe_load((ROOT / ".github/workflows/platforms.yml").read_text())["jobs"][system]["steps"]
    assert named - {step.get("id") for step in steps} == set(tests)


def test_the_workflows_user_has_the_rights_that_fslab_asks_for():
    assert f"zfs allow -u bench {RIGHTS} " in (ROOT / ".github/workflows/platforms.yml").read_text()
