"""Settings that were meant for other programs do not reach ours, and no home folder need be writable.

tests/pipeline/test_kept.py builds the whole paper among such settings.
"""

import os
import subprocess
import sys

import pytest

from fslab.errors import UserError
from fslab.runtime import environment, paths
from support.pipeline import fslab

SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", paths.ROOT / "Snakefile", "--cores=1"]
DRY_RUN = ["-n", "--config", "measure=false"]


@pytest.fixture
def variables(monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": "/dev/null/home"})
    return os.environ


def test_what_reaches_packages_and_targets_stays(variables, tmp_path):
    needed = [
        "https_proxy",
        "SSL_CERT_FILE",
        "SSH_AUTH_SOCK",
        "npm_config_registry",
        "PYTHONPATH",
        "TEXMFHOME",
    ]
    variables |= dict.fromkeys(needed, "kept") | {"HOME": str(tmp_path)}
    environment.clean()
    assert {variables[name] for name in needed} == {"kept"}
    assert not variables.keys() & environment.MOVED.keys()


def test_without_a_home_each_tool_gets_a_folder_unless_it_has_one_that_works(variables, tmp_path):
    variables |= {"XDG_CACHE_HOME": str(tmp_path), "TEXMFVAR": "/dev/null/home/.texlive"}
    environment.clean()
    assert [name for name in environment.MOVED if not variables[name].startswith(str(tmp_path))] == []
    assert (variables["XDG_CACHE_HOME"], paths.cache()) == (str(tmp_path), tmp_path / "fslab")


def test_with_nowhere_to_write_the_cure_is_named(variables):
    with pytest.raises(UserError, match="Set FSLAB_CACHE"):
        environment.make_tools_home()


@pytest.mark.pipeline
def test_a_profile_for_a_cluster_moves_no_job(tmp_path):
    (tmp_path / "slurm").mkdir()
    (tmp_path / "slurm/config.yaml").write_text("executor: slurm\njobs: 100\n")
    env = os.environ | {"SNAKEMAKE_PROFILE": str(tmp_path / "slurm")}
    subprocess.run([*SNAKEMAKE, *DRY_RUN], cwd=tmp_path, env=env, capture_output=True, check=True)
    (tmp_path / "slurm/config.yaml").write_text("executor: slurm\nslurm-requeue: true\n")
    assert "slurm" not in fslab(tmp_path, "run", *DRY_RUN, env=env)


@pytest.mark.pipeline
def test_a_latin_1_locale_changes_no_output_and_a_bare_snakemake_names_the_cure(latin_1, tmp_path):
    env = os.environ | latin_1
    usual = fslab(tmp_path, "report", "linux-mail", env=os.environ)
    assert fslab(tmp_path, "report", "linux-mail", env=env) == usual
    done = subprocess.run([*SNAKEMAKE, *DRY_RUN], cwd=tmp_path, env=env, capture_output=True, check=False)
    assert done.returncode == 2
    assert b"set PYTHONUTF8=1" in done.stderr
