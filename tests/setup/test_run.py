"""./run itself, in a copy of the checkout. The installers are stand-ins, so nothing is fetched."""

import importlib.metadata
import io
import os
import platform
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
import yaml

from fslab.runtime.paths import ROOT
from support.waiting import until

# The environment's Python is the one that runs the tests. Installers wait while the file `hold` exists.
FILL = f"""
echo "$prefix" >>"$BASE/made"
while [ -e "$BASE/hold" ]; do sleep 0.02; done
[ ! -e "$BASE/offline" ] || {{ echo no network; exit 1; }}
mkdir -p "$prefix/bin" "$HOME/.installer" || exit
cat >"$prefix/bin/python" <<'END'
#!/bin/sh
case "$2" in
pip)
    while shift && [ $# -gt 1 ]; do
        case $1 in --requirement | --constraint) cp "$2" "$BASE/${{1#--}}s" ;; esac
    done
    exit ;;
*snakemake*) [ ! -e "${{0%/*}}/no snakemake" ] && [ ! -e "$BASE/no snakemake" ]; exit ;;
fslab.setup) [ -e "$BASE/whole" ] || exit 0 ;;
esac
exec {shlex.quote(sys.executable)} "$@"
END
chmod +x "$prefix/bin/python"
"""
MICROMAMBA = f'prefix=$4; cp "$6" "$BASE/list.yml"\n{FILL}'
PYTHON = f'[ "$1 $2" = "-m venv" ] || exec {shlex.quote(sys.executable)} "$@"\nprefix=$3\n{FILL}'
TOOLS = "sh cat chmod cksum cp cut dirname ln mkdir mktemp readlink rm sed sleep tail uname"


class Checkout:
    def __init__(self, base):
        self.base, self.root, self.cache = base, base / "check out", base / "the cache"
        for part in ("scripts", "locks"):
            shutil.copytree(ROOT / part, self.root / part)
        for part in ("run", "environment.yml", "pyproject.toml"):
            shutil.copy(ROOT / part, self.root)
        (self.root / "workflow").symlink_to(ROOT / "workflow")
        (base / "bin").mkdir()
        for name in TOOLS.split():
            (base / "bin" / name).symlink_to(shutil.which(name) or "/nonexistent")
        (base / "made").touch()
        folders = {"BASE": base, "HOME": base, "PATH": base / "bin", "FSLAB_CACHE": self.cache}
        self.environment = {name: str(folder) for name, folder in folders.items()}

    def tool(self, name, body):
        (self.base / "bin" / name).unlink(missing_ok=True)
        (self.base / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.base / "bin" / name).chmod(0o755)

    def start(self, *words):
        argv = [self.root / "run", *(words or ["exec", "sh", "-c", "command -v fslab"])]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
        return subprocess.Popen(argv, cwd=self.base, env=self.environment, text=True, **pipes)

    def run(self, *words, status=0):
        with self.start(*words) as process:
            output = process.communicate(timeout=120)[0]
        assert process.returncode == status, output
        return output

    def lines(self, name):
        return (self.base / name).read_text().splitlines()

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    @property
    def conda_list(self):
        conda = yaml.safe_load((self.base / "list.yml").read_text())["dependencies"]
        return conda, self.lines("requirements")


@pytest.fixture
def conda(tmp_path):
    checkout = Checkout(tmp_path)
    checkout.tool("micromamba", MICROMAMBA)
    return checkout


@pytest.fixture
def venv(tmp_path):
    checkout = Checkout(tmp_path)
    checkout.tool("python3", PYTHON)
    return checkout


def locked(name):
    return (ROOT / f"locks/{name}.txt").read_text().splitlines()[1:]


def names(requirements):
    return {re.split("[<>=; ]", line)[0] for line in requirements}


def test_the_locks_are_exact_hold_no_url_and_cover_every_dependency():
    *conda, pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for extra in project["optional-dependencies"].values() for line in extra]
    assert names(conda) <= names(line for line in locked("conda") if line.endswith(" portable"))
    assert names(pip["pip"]) <= names(locked("conda-pip"))
    assert names(project["dependencies"] + extras) <= names(locked("venv"))
    exact = r"[\w.-]+(=[\w.]+=[\w.]+( portable)?|==[\w.]+( ; [^/@]+)?)"
    assert [
        x for x in locked("conda") + locked("conda-pip") + locked("venv") if not re.fullmatch(exact, x)
    ] == []


def test_linux_gets_every_locked_build(conda):
    conda.tool("uname", "echo Linux x86_64")
    conda.run()
    packages, pip = conda.conda_list
    assert {line.split()[0] for line in locked("conda")} <= set(packages)
    assert set(locked("conda-pip")) <= set(pip)


def test_a_mac_gets_the_locked_versions_and_nothing_of_linuxs(conda):
    conda.tool("uname", "echo Darwin arm64")
    conda.run()
    packages, pip = conda.conda_list
    versions = dict(line.split("=")[:2] for line in locked("conda"))
    assert {f"{name}={versions[name]}" for name in ("python", "numpy", "zstd", "tectonic")} <= set(packages)
    assert not [line for line in packages if line.count("=") > 1 or "linux" in line or "libgomp" in line]
    assert set(locked("conda-pip")) <= set(pip)


def test_the_newest_versions_can_be_asked_for(conda):
    conda.run()
    conda.environment["FSLAB_UNPINNED"] = "1"
    conda.run()
    *packages, pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    assert conda.conda_list == (packages, pip["pip"])


def test_the_venv_is_locked_and_is_made_again_only_when_its_packages_change(venv):
    venv.run()
    assert venv.lines("constraints") == locked("venv") and "typer" in venv.lines("requirements")
    venv.edit("environment.yml", "- typer", "- other")
    venv.edit("pyproject.toml", "line-length = 110", "line-length = 100")
    venv.run()
    assert len(venv.lines("made")) == 1
    venv.edit("pyproject.toml", '"typer"', '"typer>=0.1"')
    venv.run()
    venv.edit("locks/venv.txt", "typer==", "typer==1")
    venv.run()
    assert len(venv.lines("made")) == 3


def test_two_set_ups_at_once_end_with_one_whole_environment(conda):
    (conda.base / "hold").touch()
    both = [conda.start(), conda.start()]
    try:
        assert until(lambda: len(conda.lines("made")) == 2)
    finally:
        (conda.base / "hold").unlink()
    (command,) = {process.communicate(timeout=60)[0].splitlines()[-1] for process in both}
    assert len(set(conda.lines("made"))) == 2
    assert [f"{made}/bin/fslab" for made in conda.lines("made") if os.path.exists(made)] == [command]


def test_a_failed_set_up_names_the_cause_and_leaves_nothing(conda):
    (conda.base / "offline").touch()
    assert "no network" in conda.run(status=2)
    assert list(conda.cache.iterdir()) == []


def test_a_damaged_environment_is_made_again(conda):
    conda.run()
    os.unlink(f"{conda.lines('made')[0]}/bin/python")
    assert conda.run("exec", "python", "-c", "print(6 * 7)").endswith("42\n")
    assert len(conda.lines("made")) == 2


def test_an_environment_without_its_packages_is_neither_kept_nor_used(conda):
    (conda.base / "no snakemake").touch()
    assert "did not put Snakemake" in conda.run(status=2)
    assert list(conda.cache.iterdir()) == []
    (conda.base / "no snakemake").unlink()
    conda.run()
    (conda.cache / conda.lines("made")[-1] / "bin/no snakemake").touch()
    conda.run()
    assert len(conda.lines("made")) == 3


def write_wheel(folder, name, needs=""):
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", "")
        wheel.writestr(
            f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n{needs}"
        )
        wheel.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{name}-1.dist-info/RECORD", "")


def test_the_real_pip_keeps_the_users_mirror_and_installs_only_into_the_environment(conda):
    mirror, elsewhere = conda.base / "mirror", conda.base / "elsewhere"
    mirror.mkdir()
    write_wheel(mirror, "snakemake", "Requires-Dist: needed\n")
    write_wheel(mirror, "needed")
    (conda.base / "needed-1.dist-info").mkdir()  # which PYTHONPATH makes pip take for installed
    (conda.base / "needed-1.dist-info/METADATA").write_text("Name: needed\nVersion: 1\n")
    (conda.root / "environment.yml").write_text("dependencies:\n  - pip:\n      - snakemake\n")
    flags = ["no-index", "user", "require-virtualenv", "require-hashes", "no-deps", "dry-run"]
    settings = [f"{flag} = true" for flag in flags] + [f"find-links = {mirror}"]
    settings += [f"{option} = {elsewhere}" for option in ("target", "prefix", "root")]
    (conda.base / "pip.conf").write_text("\n".join(["[install]", *settings]))
    conda.tool("micromamba", f'exec {shlex.quote(sys.executable)} -m venv "$4"')
    conda.environment |= {"PIP_CONFIG_FILE": str(conda.base / "pip.conf"), "FSLAB_UNPINNED": "1"}
    conda.environment |= {"PYTHONPATH": str(conda.base)}
    # This environment is too bare for the rest of the set-up.
    conda.edit("run", 'python -m fslab.setup $mode "$@" >&2', "")
    output = conda.run("exec", "python", "-c", "import needed; print(needed.__file__)")
    assert output.splitlines()[-1].startswith(str(conda.cache))
    assert not elsewhere.exists() and not (conda.base / ".local").exists()


def test_other_programs_settings_are_dropped_and_proxies_stay(conda):
    foreign = {"PYTHONHOME": "/none", "PYTHONWARNINGS": "error", "SNAKEMAKE_PROFILE": "slurm"}
    conda.environment |= foreign | {"https_proxy": "kept", "PIP_INDEX_URL": "kept"}
    script = 'echo "$PYTHONHOME$PYTHONWARNINGS$SNAKEMAKE_PROFILE/$https_proxy $PIP_INDEX_URL"'
    assert conda.run("exec", "sh", "-c", script).splitlines()[-1] == "/kept kept"


def test_the_checkout_is_found_from_a_folder_entered_through_a_link(conda):
    (conda.root / "work").mkdir()
    (conda.base / "link").symlink_to(conda.root / "work")
    script = "cd link && ../run exec sh -c 'echo \"$PYTHONPATH\"'"
    output = subprocess.check_output(["/bin/sh", "-c", script], cwd=conda.base, env=conda.environment)
    assert os.fsdecode(output) == f"{conda.root}/workflow\n"


def test_freebsd_takes_the_python_that_its_packages_are_for(venv):
    venv.tool("uname", "echo FreeBSD")
    venv.tool("python3", PYTHON.replace("prefix=$3", "prefix=$4"))
    venv.tool("python3.12", '[ "$1" = -c ]')
    assert "with python3 and pip" in venv.run()


def test_freebsd_keeps_the_lock_on_snakemake_whatever_pkg_has(monkeypatch, capsys):
    monkeypatch.setattr(platform, "system", lambda: "FreeBSD")
    monkeypatch.setattr(importlib.metadata, "distributions", lambda **_: ["installed"])
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(locked("venv"))))
    runpy.run_path(str(ROOT / "scripts/venv_list.py"))
    constraints = capsys.readouterr().out.partition("# Constraints\n")[2].splitlines()
    assert {"snakemake", "snakemake-interface-common"} <= names(constraints)
    assert "scipy" not in names(constraints)


def test_a_home_that_cannot_be_written_is_not_needed(conda):
    conda.environment["HOME"] = "/dev/null/home"
    output = conda.run("exec", "sh", "-c", 'echo "$HOME"; echo "$TEXMFVAR"')
    assert output.splitlines()[-2:] == ["/dev/null/home", f"{conda.cache}/home/texmf-var"]


@pytest.mark.skipif(sys.platform != "linux", reason="apt is for Linux")
@pytest.mark.parametrize(
    ("command", "named"), [("zfs --help", ""), ("doctor --help", "missing: .*gcc.*qemu-system-x86")]
)
def test_zfs_and_doctor_install_and_build_nothing(conda, command, named):
    (conda.base / "whole").touch()
    conda.tool("dpkg-query", "")
    conda.tool("apt-get", ': >"$BASE/apt was run"')
    assert re.search(named, conda.run("exec", "fslab", *command.split()))
    assert not (conda.base / "apt was run").exists()
    assert [path.name for path in conda.cache.iterdir() if not path.name.startswith("environment-")] == []
