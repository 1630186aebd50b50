"""The `fslab zfs` command."""

import csv
import json
import sys
from dataclasses import replace
from typing import Annotated, Any

import typer

from fslab.commands.zfs import notes, options, recipe, report
from fslab.commands.zfs.survey import Question, survey
from fslab.commands.zfs.workloads import WORKLOADS
from fslab.errors import UserError
from fslab.hosts import native
from fslab.hosts.base import Host, Record
from fslab.hosts.connect import connect
from fslab.runtime.console import say
from fslab.zfsmodel.predict import PROGRAM, Request


def _option(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False)


def zfs(
    path: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files or folders. Only read.")],
    compression: Annotated[
        str | None, _option("A comma list, or all. Default: off,lz4,zstd-3.", "LIST")
    ] = None,
    ashift: Annotated[str | None, _option("A comma list. Default: the pool's, or 9,12.", "LIST")] = None,
    recordsize: Annotated[
        str | None, _option("A comma list. Default: what suits the workload.", "LIST")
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
    read_limit: Annotated[
        str | None, _option("About how much to read. Default: 2GB at most.", "SIZE")
    ] = None,
    workload: Annotated[
        str | None, _option(f"One of {', '.join(WORKLOADS)}. Default: by content.", "NAME")
    ] = None,
    disks: Annotated[str | None, _option("Plan a new pool on these, such as 8x12TB.", "COUNTxSIZE")] = None,
    survive: Annotated[int, typer.Option(min=0, max=254, metavar="N", help="Disks that may fail.")] = 2,
    layout: Annotated[
        str | None, _option("A comma list, such as raidz2:6,mirror:2,draid2:4d:11c:1s.", "LIST")
    ] = None,
    xattr: Annotated[str | None, _option("Where attributes are kept. Default: sa.", "sa|dir")] = None,
) -> None:
    """Plan a ZFS dataset or pool for these files, by what they are for. Needs neither ZFS nor root."""
    if not all(path):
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
        layout=layout,
        xattr=xattr,
        special=special_small_blocks,
        encryption=encryption,
        read_limit=read_limit,
    )
    patterns = tuple(map(options.pattern, exclude or ()))
    request = Request(
        split_mbox=split_mbox, exact=exact, seed=seed, exclude=patterns, cross_mounts=cross_mounts
    )
    question = Question(
        replace(request, **given),
        given,
        advises_named=compression not in (None, "all"),
        workload=None if workload is None else options.workload(workload),
        disks=None if disks is None else options.disks(disks),
        survive=survive,
    )
    with connect(target) as host:
        paths = [_found(host, each) for each in path]
        with native.installed_for_command(host, ["fs-sys", PROGRAM], "zfs"):
            found = survey(host, paths, question)
        system = host.facts.os

    plan, pool, archive = found.plan, found.pool, found.prediction.archive
    lines = [f"Files: {archive['files']:,} in {', '.join(map(repr, paths))}."]
    lines += notes.inventory(found.prediction) + notes.omissions(found.prediction, pool)
    lines += notes.premises(found.request, pool, set(given))
    may_be_grub = not disks and (not pool.dataset or (pool.boots and system == "linux"))
    lines += notes.restrictions(found.request, pool, plan.row, may_be_grub)
    if as_json or as_csv:
        say("\n".join(lines))
        advised, name = None if plan.reason is None else plan.row, found.goal.workload.name
        _print_rows([row | {"workload": name, "recommended": row is advised} for row in plan.rows], as_json)
        return
    print(report.text(plan, found.goal, found.files, workload is not None, lines))
    if plan.reason is not None:
        attributes = found.request.xattr if archive["attributes"] or archive["acls"] else None
        source = recipe.Source(paths, system, cross_mounts, attributes, archive["acls"] > 0)
        print("", *recipe.commands(plan.row, source, pool), sep="\n")


def _found(host: Host, path: str) -> str:
    """The path that `ls` would read."""
    path = host.absolute(path)
    if not host.exists(path):
        if host.run(["ls", "-Ld", path], check=False).stderr.endswith("not permitted\n"):
            raise UserError(f"Cannot read {path!r}. On a Mac, give your terminal Full Disk Access.")
        raise UserError(f"Cannot find {path!r}. Name a file or a folder that you can read.")
    return path


def _print_rows(rows: list[Record], as_json: bool) -> None:
    if as_json:
        print(json.dumps(rows, indent=2))
    else:
        writer = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
