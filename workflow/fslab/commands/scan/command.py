"""The `fslab scan` command."""

import json
import os
import posixpath
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import Progress

from fslab.commands.scan.listing import path_line, printable
from fslab.errors import UserError
from fslab.hosts import native
from fslab.hosts.base import Host, Record
from fslab.hosts.connect import connect
from fslab.runtime.console import say
from fslab.volumes import scan as scanner

KEPT = Path("data/runs")


def _option(help: str, metavar: str, **more: Any) -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False, **more)


def scan(
    image: Annotated[str, typer.Argument(metavar="IMAGE", help="A raw image or an unmounted device.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one object for each volume.")] = False,
    list_paths: Annotated[bool, typer.Option("--list", help="Print each path, size and time.")] = False,
    target: Annotated[str | None, _option("The ssh destination that holds IMAGE.", "HOST")] = None,
    keep: Annotated[str | None, _option("Keep the traces, with no names, in data/runs.", "NAME")] = None,
    volume: Annotated[int | None, _option("Only this volume, counted from 1.", "N", min=1, max=10**6)] = None,
    disk: Annotated[str, typer.Option(metavar="PROFILE", help="The modelled disk.")] = "desktop",
    sudo: Annotated[bool, typer.Option("--sudo", help="Read IMAGE through sudo.")] = False,
) -> None:
    """Say how aged each APFS or HFS+ volume of IMAGE is, and what would help. IMAGE is only read."""
    # These load pandas, which the other commands do without.
    from fslab.analysis.enumeration.parameters import Parameters
    from fslab.commands.keep import require_new_name
    from fslab.commands.scan import report, stored

    if not image:
        raise UserError("IMAGE is empty. Name a raw image or an unmounted device.")
    parameters = Parameters.saved(disk=disk)
    if keep is not None:
        require_new_name(KEPT, keep)

    paths: dict[int, list[Record]] = {}

    def take_path(line: Record) -> None:
        if as_json:
            kept = {key: line[key] for key in ("path", "type", "bytes", "modified")}
            paths.setdefault(line["volume"], []).append(kept)
        else:
            sys.stdout.buffer.write(os.fsencode(path_line(line)))

    flags = ["--list"] * list_paths + [f"--volume={volume}"] * (volume is not None)
    with connect(target, sudo) as host:
        with native.installed_for_command(host, [scanner.PROGRAM], "scan"):
            image = _resolved(host, image)
            found = _scan_with_progress(host, image, flags, take_path)
        if all("refused" in each for each in found.volumes):
            raise UserError("\n".join(map(printable, found.warnings)))
        for warning in found.warnings:
            say(f"fslab: {printable(warning)}")
        if keep is not None:
            folder = stored.keep(host, found.volumes, KEPT, keep)
            say(f"Kept the scan as {folder}. `fslab report {keep}` shows it.")

    if as_json:
        records = report.records(found.volumes, parameters)
        records = [each | {"image": image} for each in records]
        listed = [each | {"paths": paths.get(each["volume"], [])} for each in records]
        print(json.dumps(listed if list_paths else records, indent=2))
    elif not list_paths:
        print(f"Scanned {printable(image)}\n\n{report.text(found.volumes, parameters)}")


def _resolved(host: Host, image: str) -> str:
    """The path that `ls` would read, with no `..` or symbolic link among its folders."""
    folder, name = posixpath.split(host.absolute(image))
    real = host.sh('cd -P "$1" && pwd -P', folder, check=False)
    return posixpath.join(real.stdout.removesuffix("\n") if real.ok else folder, name)


def _scan_with_progress(
    host: Host, image: str, flags: list[str], take_path: Callable[[Record], None]
) -> scanner.Scan:
    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Opening", total=None)

        def on_line(line: Record) -> None:
            if line["kind"] == "progress":
                bar.update(
                    task,
                    description=f"Reading {line['reading']}",
                    completed=line["done"],
                    total=line["total"],
                )
                return
            if bar.live.is_started:  # It would be drawn among the paths.
                bar.stop()
            take_path(line)

        try:
            return scanner.scan(host, image, ["--progress", *flags], on_line, root=host.sudo)
        except UserError as error:
            # Root is no cure for "Operation not permitted", which on a Mac comes from its privacy controls.
            needs_root = str(error).endswith("Permission denied") and not host.sudo
            cure = ".\nTo read it as root, add --sudo." if needs_root else ""
            raise UserError("\n".join(map(printable, str(error).split("\n"))) + cure) from None
