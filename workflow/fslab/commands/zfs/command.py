"""The `fslab zfs` command."""

import csv
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import Progress

from fslab.commands.scan.listing import printable
from fslab.commands.zfs import notes, options, report
from fslab.commands.zfs.plan import choose, matching
from fslab.errors import CommandError, UserError
from fslab.hosts import native
from fslab.hosts.base import Host, Record
from fslab.hosts.connect import connect
from fslab.runtime.console import say
from fslab.zfsmodel.pool import inspect
from fslab.zfsmodel.predict import PROGRAM, Prediction, Request, predict
from fslab.zfsmodel.settings import ALL, canonical


def _option(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False)


def zfs(
    path: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files or folders. Only read.")],
    compression: Annotated[str | None, _option("Settings, as a comma list. Default: all.", "LIST")] = None,
    ashift: Annotated[str | None, _option("A comma list. Default: the pool's, or 9,12.", "LIST")] = None,
    recordsize: Annotated[
        str | None, _option("A comma list. Default: the dataset's, or 128K.", "LIST")
    ] = None,
    zfs_version: Annotated[str | None, _option("Or zfs-fuse. Default: the pool's, or 2.3.", "X.Y")] = None,
    raidz: Annotated[
        str | None, _option("A comma list, which may hold none. Default: the pool's.", "PARITY:DISKS")
    ] = None,
    split_mbox: Annotated[bool, typer.Option("--split-mbox", help="Count each message as a file.")] = False,
    target: Annotated[str | None, _option("The ssh destination that holds PATH.", "HOST")] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Run every codec on everything.")] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**64 - 1, metavar="N", help="Chooses the sample.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print every row as JSON.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print every row as CSV.")] = False,
    mirror: Annotated[str | None, _option("Mirrors to compare, as a comma list.", "DISKS")] = None,
    special_small_blocks: Annotated[
        str | None, _option("Size a special vdev for each, such as none,0,16K.", "LIST")
    ] = None,
    encryption: Annotated[str | None, _option("Default: the dataset's, or off.", "on|off")] = None,
    exclude: Annotated[
        list[str] | None, _option("Leave out what matches. May be repeated.", "PATTERN")
    ] = None,
    cross_mounts: Annotated[
        bool, typer.Option("--cross-mounts", help="Count other file systems below PATH too.")
    ] = False,
    read_limit: Annotated[str | None, _option("About the most to read. Default: 2GB.", "SIZE")] = None,
) -> None:
    """Plan a ZFS dataset for these files: compression, recordsize and layout. Needs neither ZFS nor root."""
    paths = [path] if isinstance(path, str) else path
    if not all(paths):
        raise UserError("PATH is empty. Name a file or a folder.")
    if as_json and as_csv:
        raise UserError("The rows cannot be both JSON and CSV. Give --json or --csv.")
    given = options.given(
        compression=compression,
        ashift=ashift,
        recordsize=recordsize,
        version=zfs_version,
        raidz=raidz,
        mirror=mirror,
        special=special_small_blocks,
        encryption=encryption,
        read_limit=read_limit,
    )
    patterns = tuple(map(options.pattern, exclude or ()))
    request = Request((*ALL, "lzma-6"), split_mbox=split_mbox, exact=exact, seed=seed)
    request = replace(request, exclude=patterns, cross_mounts=cross_mounts, **given)
    # The advice is compared with lz4, whether or not that was asked about.
    adds_lz4 = not (as_json or as_csv) and "lz4" not in map(canonical, request.compressions)

    with connect(target) as host, _errors_printable():
        paths = [_found(host, each) for each in paths]
        with native.installed_for_command(host, ["fs-sys", PROGRAM], "zfs"):
            pool = inspect(host, paths[0])
            request = replace(request, **(options.of_pool(pool) | given))
            asked = replace(request, compressions=(*request.compressions, *["lz4"] * adds_lz4))
            prediction = _predict_with_progress(host, paths, asked)

    baseline = matching(prediction.rows, compression="lz4") if adds_lz4 else []
    if adds_lz4:
        rows = [row for row in prediction.rows if row["compression"] != "lz4"]
        skipped = {name: reason for name, reason in prediction.skipped.items() if name != "lz4"}
        prediction = replace(prediction, rows=rows, skipped=skipped)
    if not prediction.rows:
        raise UserError(" ".join(notes.omissions(prediction)))
    lines = [f"Read {', '.join(map(repr, paths))}."]
    lines += notes.inventory(prediction) + notes.omissions(prediction, pool)
    lines += notes.premises(request, pool, set(given))
    if as_json or as_csv:
        say("\n".join(lines))
        chosen = choose(prediction.rows, pool).row
        _print_rows([row | {"recommended": row is chosen} for row in prediction.rows], as_json)
    else:
        report.show(prediction.rows, lines, pool, compression is None, baseline)


@contextmanager
def _errors_printable() -> Iterator[None]:
    """The programs' messages name files, whose names could drive the terminal."""
    try:
        yield
    except (UserError, CommandError) as error:
        error.args = ("\n".join(map(printable, str(error).split("\n"))),)
        raise


def _found(host: Host, path: str) -> str:
    """The path that `ls` would read, with no `..`, since after a symbolic link that would mislead."""
    path = host.absolute(path)
    if not host.exists(path):
        if host.run(["ls", "-Ld", path], check=False).stderr.endswith("not permitted\n"):
            raise UserError(f"Cannot read {path!r}. On a Mac, give your terminal Full Disk Access.")
        raise UserError(f"Cannot find {path!r}. Name a file or a folder that you can read.")
    above, parent, below = f"{path}/".rpartition("/../")
    if not parent:
        return path
    folder = host.sh('cd -P "$1" && pwd -P', above + parent).stdout.removesuffix("\n")
    return str(PurePosixPath(folder, below))


def _print_rows(rows: list[Record], as_json: bool) -> None:
    if as_json:
        print(json.dumps(rows, indent=2))
    else:
        writer = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def _predict_with_progress(host: Host, paths: list[str], request: Request) -> Prediction:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Compressing", total=None)
        return predict(host, paths, request, lambda done, of: progress.update(task, completed=done, total=of))
