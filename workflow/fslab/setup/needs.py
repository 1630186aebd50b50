"""What a job needs of this machine, worked out from its command line and its settings."""

import io
import os
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path

from fslab import config
from fslab.config import Config
from fslab.config.arguments import layers, split
from fslab.config.workflow import run_config
from fslab.errors import UserError

COMPILER = frozenset({"gcc", "libc6-dev"})
TEX = frozenset(
    {
        "latexmk",
        "texlive-latex-recommended",
        "texlive-latex-extra",
        "texlive-fonts-recommended",
        "texlive-pictures",
    }
)
GUEST = frozenset({"qemu-system-x86", "gcc-12", "libc6-dev", "make", "libelf1", "xz-utils"})
GUEST_STUDIES = frozenset({"compression", "enumeration"})
# The tools of the volumes that only root can make.
ROOT_VOLUMES = {
    "compression": {"btrfs-progs", "btrfs-compsize"},
    "images": {"e2fsprogs", "fuse3", "qemu-utils", "libnbd-bin"},
    "mail": {"zfs-fuse"},
    "enumeration": {"e2fsprogs", "btrfs-progs"},
}
ALL_VOLUMES = frozenset[str]().union(*ROOT_VOLUMES.values())
TESTS = frozenset(
    {"dovecot-core", "git", "locales", "ncdu", "poppler-utils", "procps", "sudo", "tcsh"}
    | {"libarchive-tools", "openssh-server", "openssh-client"}
)
PEERS = frozenset({"bfs", "cpio", "fd-find", "fio", "lz4", "time", "zstd"})

# With any of these options Snakemake runs no job. The names are those of its parser's results.
LOOKS_ONLY = (
    *("dryrun", "touch", "unlock", "lint", "report", "dag", "rulegraph", "filegraph", "d3dag", "summary"),
    *("detailed_summary", "list_rules", "list_target_rules", "list_changes", "list_input_changes"),
    *("list_params_changes", "list_untracked", "delete_all_output", "delete_temp_output", "cleanup_metadata"),
)


@dataclass(frozen=True)
class Needs:
    """Packages go by Debian's names. A run fetches the corpus for itself, so only tests ask for it here."""

    packages: frozenset[str] = frozenset()
    guest: bool = False
    corpus: bool = False
    install: bool = True  # False: missing packages are only named

    def only_named(self) -> "Needs":
        return Needs(self.packages, install=False)


def _of_measuring(settings: Config) -> Needs:
    if not settings.measure:
        return Needs()
    if settings.target:
        return Needs(frozenset({"openssh-client"}))
    guest = not GUEST_STUDIES.isdisjoint(settings.studies)
    packages = COMPILER | GUEST if guest else COMPILER
    if settings.sudo or os.geteuid() == 0:
        packages = packages.union(*(ROOT_VOLUMES[study] for study in settings.studies))
    return Needs(packages, guest)


def _with_paper(needs: Needs) -> Needs:
    """The notebooks compile the disk model."""
    return replace(needs, packages=needs.packages | COMPILER | TEX)


def _of_run(words: Sequence[str]) -> Needs:
    # Snakemake is slow to import, and only its own parser knows that -np is a dry run.
    from snakemake.cli import get_argument_parser

    measuring = _of_measuring(run_config(words))
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            options = get_argument_parser().parse_args(split(words).others)
    except SystemExit:  # --help, --version or a mistake, which the run itself will print
        return Needs()
    targets = set(options.targets or ["all"])
    if targets == {"native"}:
        needs = Needs(COMPILER)
    else:
        needs = measuring if targets <= {"native", "measure"} else _with_paper(measuring)
    looks_only = options.executor == "dryrun" or any(getattr(options, name) for name in LOOKS_ONLY)
    return needs.only_named() if looks_only else needs


def _of_command(words: Sequence[str]) -> Needs:
    """`./run exec` knows fslab's own commands. Any other gets the environment and nothing more."""
    program, *rest = words[2:] if len(words) > 2 and words[1] == "-m" else words
    match [Path(program).name, *rest]:
        case ["fslab", "run", *arguments] | ["snakemake", *arguments]:
            return _of_run(arguments)
        case ["fslab", "remeasure", *arguments] if {"-h", "--help"}.isdisjoint(arguments):
            everything = Needs(COMPILER | ALL_VOLUMES | GUEST | TEX, guest=True)
            return everything.only_named() if {"-n", "--dry-run"} & set(arguments) else everything
        case ["fslab", "doctor", *arguments]:
            given = split(arguments, bare_assignments=True)
            return _with_paper(
                _of_measuring(config.load(*layers(given.files, given.assignments)))
            ).only_named()
        case ["fslab.hosts.guest", *arguments] if "--help" not in arguments:
            return Needs(GUEST)
        case _:  # `fslab zfs` among them, which names the compiler itself if its target has none
            return Needs()


def of(mode: str, words: Sequence[str]) -> Needs:
    """The needs of `./run MODE WORDS`, where the mode of a plain `./run` is `paper`."""
    try:
        match mode:
            case "paper":
                return _of_run(words)
            case "exec":
                return _of_command(words)
            case "test" if list(words) == ["--quick"]:
                return Needs(COMPILER | ALL_VOLUMES | TESTS | PEERS, corpus=True)
            case "test":
                return Needs(COMPILER | ALL_VOLUMES | TESTS | PEERS | GUEST | TEX, guest=True, corpus=True)
            case "notebooks":
                return Needs(COMPILER).only_named()
            case "bench":
                return Needs(COMPILER | ALL_VOLUMES | PEERS | GUEST, guest=True)
            case _:
                return Needs()
    except UserError:  # The job itself will say what is wrong with its settings.
        return Needs()
