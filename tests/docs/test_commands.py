"""Every command in the README and the manual is accepted by the program that it names.

Each is given to that program's own parser, and each form of a pipeline run gets a dry run as well. Nothing
here reaches a host, a device or a folder that an example names.
"""

import ast
import importlib.util
import re
import runpy
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import pytest
import typer

from fslab import cli, config
from fslab.config.arguments import layers, split
from fslab.config.workflow import run_config
from fslab.errors import UserError
from fslab.hosts.native import LINUX_ONLY
from fslab.runtime.paths import ROOT
from fslab.volumes.zfs.dataset import RIGHTS
from support.manual import OURS, all_blocks, all_commands, commands_in

# Other people's commands, which have no dry run and would change this machine.
SYSTEM_TOOLS = {"brew", "cd", "git", "pip", "pkg", "sysctl", "touch", "xcode-select"}
NOT_RUN = {"", "text", "console", "json", "csv", "latex", "tex"}  # languages of fenced blocks

COMMANDS = all_commands()


def unwrapped(words):
    """The command that `./run` or `sudo` comes down to."""
    match words:
        case ["./run", "exec", *rest] | ["sudo", *rest] if rest:
            return unwrapped(rest)
        case ["./run", "test", *rest]:
            return ["pytest", *rest]
        case ["./run", "bench", *rest]:
            return ["python", "-m", "bench", *rest]
        case ["./run", "notebooks" | "exec" | "help" | "--help"]:
            return list(words)
        case ["./run", *rest]:
            return ["fslab", "run", *rest]
    return list(words)


def parsed(command, words, mentioned):
    """The parameters that a Typer command would be called with."""
    try:
        return command.make_context("command", list(words)).params
    except Exception as error:
        if mentioned and type(error).__name__ == "MissingParameter":
            return {}
        raise


def check_snakemake(words):
    from snakemake.cli import get_argument_parser, parse_config

    arguments = get_argument_parser().parse_args(words)
    parse_config(arguments.config)
    sources = [ROOT / "Snakefile", *(ROOT / "workflow/rules").glob("*.smk")]
    rules = re.findall(r"^\s*rule (\w+):", "".join(path.read_text() for path in sources), re.MULTILINE)
    assert all(target in rules or "/" in target for target in arguments.targets), "no such rule"


def check_settings(words, mentioned):
    try:
        run_config(words)
    except UserError as error:
        # A sentence may give labels without the folders that they belong to.
        if not (mentioned and "one label for each" in str(error)):
            raise


def check_module(module, words, mentioned):
    """Load a module that ends in `typer.run`, and parse its arguments without running it."""
    spec = importlib.util.find_spec(module)
    spec = importlib.util.find_spec(f"{module}.__main__") if spec.submodule_search_locations else spec
    assert "typer.run(" in Path(spec.origin).read_text(), f"teach this test to check {module}"
    app = typer.Typer(add_completion=False)
    with mock.patch("typer.run", app.command()), mock.patch("fslab.runtime.guard.guarded", nullcontext):
        names = runpy.run_path(spec.origin, run_name="__main__")
    command = typer.main.get_command(app)
    for parameter in command.params:
        # A default such as /dev/shm need not exist here, and no example's path does.
        if getattr(parameter.type, "exists", False):
            parameter.type.exists = False
    assert set(parsed(command, words, mentioned).get("names") or ()) <= set(names.get("NAMES", ()))


def check_program(programs, name, words, mentioned, folder):
    if name in LINUX_ONLY and sys.platform != "linux":
        pytest.skip("needs Linux")
    if mentioned:
        usage = programs.attempt(name, "--help").stdout if words else ""
        assert (ROOT / "native" / f"{name}.c").exists()
        assert all(word in usage for word in words if re.fullmatch(r"(--)?[a-z][a-z-]*", word))
        return
    # In an empty folder it may miss its input, which is status 1. A wrong command line is status 2.
    confined = [re.sub(r"(^|=)[/~.]+", r"\1absent/", word) for word in words]
    done = programs.attempt(name, *confined, cwd=folder, stdin=subprocess.DEVNULL)
    assert done.returncode in (0, 1), done.stderr


def check(command, programs, folder):
    match unwrapped(command.words):
        case ["fslab", "run", *words]:
            check_settings(words, command.mentioned)
            check_snakemake(split(words).others)
        case ["snakemake", *words]:
            check_settings(words, command.mentioned)
            check_snakemake(words)
        case ["fslab", name, *words] if name != "--help":
            given = parsed(typer.main.get_command(cli.app).commands[name], words, command.mentioned)
            config.load(*layers(given.get("configfile") or [], given.get("settings") or []))
        case ["python", "-m", module, *words]:
            check_module(module, words, command.mentioned)
        case ["python", script, *_]:
            ast.parse((ROOT / script).read_text())
        case ["pytest", *words]:
            assert all((ROOT / word.split("::")[0]).exists() for word in words if word.startswith("tests"))
            assert {word for word in words if word[0] == "-"} <= {"--quick", "-k", "-m", "-q", "-s", "-x"}
        case [name, *words] if name.startswith("fs-"):
            check_program(programs, name, words, command.mentioned, folder)
        case ["cp", *sources, _]:
            assert all("results/" in source or (ROOT / source).exists() for source in sources)
        case ["zfs", "allow", "-u", _, rights, _]:
            assert rights == RIGHTS
        case ["./run", _] | ["fslab"] | ["fslab", "--help"] | ["zfs", "create", _]:
            pass
        case [name, *_]:
            assert name in SYSTEM_TOOLS, f"{name} is a new kind of command: teach this test to check it"


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.syspath_prepend(ROOT)


@pytest.mark.parametrize("command", COMMANDS, ids=str)
def test_the_command_is_accepted(command, programs, tmp_path):
    check(command, programs, tmp_path)


@pytest.mark.parametrize(
    "page",
    [
        "```sh\nfrobnicate --all\n```",
        "```sh\n./run --config scale=smoke \\\n  study.mail.datset=x\n```",
        "```sh\n./run test && ./run measrue\n```",
        "```sh\nsnakemake --config study.enumeration.churn=0.05\n```",
        "```sh\n./run exec fslab keep\n```",
        "```sh\nfs-walk --thread-count 2 DIR\n```",
        "Run `./run --coers 4`.",
        "Run `fslab doctor --prod`.",
        "Run `./run bench nothing`.",
        "Run `fs-walk --wrong`.",
        "Set `scale=huge`.",
    ],
)
def test_a_wrong_command_is_noticed(page, programs, tmp_path):
    wrong = commands_in("page", page)[-1]
    with pytest.raises((Exception, SystemExit)):
        check(wrong, programs, tmp_path)


def forms_of_runs():
    """One run for each program, each list of Snakemake's own arguments, and each way to write settings."""
    forms = {}
    for command in sorted(COMMANDS, key=lambda command: len(command.words)):
        match unwrapped(command.words):
            case ["fslab" as program, "run", *words] | ["snakemake" as program, *words] if words:
                given = split(words)
                dotted = any("." in word.partition("=")[0] for word in given.assignments)
                forms[program, *given.others, dotted, bool(given.files)] = (program, words)
    return list(forms.values())


@pytest.mark.pipeline
@pytest.mark.parametrize(("program", "words"), forms_of_runs(), ids=str)
def test_a_dry_run(program, words, tmp_path, scratch_parent):
    own = ["scale=smoke", f"scratch={scratch_parent}", "labels=[]", "target=", "mail="]
    own += ["study={mail: {dataset: null}, enumeration: {volumes: [], drive_traces: null}}"]
    own += ["study={compression: {dataset: null, own_folder: null}}"]
    given = split(words)
    # A report needs finished results, which a dry run has not made.
    others = re.sub(r"--report(\0[^-][^\0]*)?", "-n", "\0".join(given.others)).split("\0")
    files = ["--configfile", *(str(ROOT / file) for file in given.files)] if given.files else []
    start = ["fslab", "run"] if program == "fslab" else ["snakemake", "--snakefile", str(ROOT / "Snakefile")]
    argv = [*start, *filter(None, others), "-n", "-d", ".", *files, "--config", *given.assignments, *own]
    done = subprocess.run(
        [sys.executable, "-m", *argv], cwd=tmp_path, capture_output=True, text=True, timeout=600, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert not list(scratch_parent.iterdir())


@pytest.mark.parametrize(("page", "language", "text"), all_blocks(), ids=lambda each: each[:24])
def test_each_block_of_code(page, language, text, tmp_path):
    if language == "yaml":
        (tmp_path / page).write_text(text)
        if (settings := config.read_file(tmp_path / page)).keys() & config.schema()["properties"].keys():
            config.load(settings)
    elif language not in ("sh", "python"):  # test_python_examples.py runs the Python
        assert language in NOT_RUN, f"teach this test to check a block of {language}"
        assert not any(map(OURS.match, text.splitlines())), "mark a block of commands as sh"
