"""The `fslab scan` command."""

import json
import os
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from fslab.commands.scan import listing, source
from fslab.commands.scan.ncdu import exporting
from fslab.commands.scan.reading import Reader
from fslab.errors import UserError
from fslab.hosts import native
from fslab.hosts.base import Record
from fslab.hosts.connect import connect
from fslab.runtime.console import printable, say
from fslab.volumes import scan as scanner

KEPT = Path("data/runs")

# xnu keeps at most 16,384 buffers, and Apple's HFS+ has nodes of 8 KiB. APFS's limit is not published, so we
# assume the same.
CACHE_MIB = 128


def _option(help: str, metavar: str, **more: Any) -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False, **more)


def _require_writable(path: Path, image: str) -> None:
    """Refuse an output now, and not after an hour's scan."""
    shown, real = printable(str(path)), path.resolve()
    if real.is_relative_to(Path(image).expanduser().resolve()) or (real.exists() and not real.is_file()):
        raise UserError(f"{shown} is what is scanned or lies in it, or is no plain file. Name another file.")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise UserError(f"Cannot write {shown}. Name a file in a folder that exists and is yours.")


def scan(
    image: Annotated[
        str, typer.Argument(metavar="IMAGE", help="An image, a sparse bundle, a device or a mounted volume.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print one object for each volume.")] = False,
    list_paths: Annotated[bool, typer.Option("--list", help="Print each path, size and time.")] = False,
    ncdu: Annotated[Path | None, _option("Export the tree, for `ncdu -f FILE`.", "FILE")] = None,
    plot: Annotated[Path | None, _option("Draw the order of a listing's reads.", "FILE")] = None,
    target: Annotated[str | None, _option("The ssh destination that holds IMAGE.", "HOST")] = None,
    keep: Annotated[str | None, _option("Keep the traces, with no names, in data/runs.", "NAME")] = None,
    volume: Annotated[int | None, _option("Only this volume, counted from 1.", "N", min=1, max=10**6)] = None,
    disk: Annotated[str, typer.Option(metavar="PROFILE", help="The modelled disk.")] = "desktop",
    cache: Annotated[
        int,
        typer.Option(metavar="MIB", min=0, max=10**6, help="The modelled cache of metadata; 0 is endless."),
    ] = CACHE_MIB,
    sudo: Annotated[bool, typer.Option("--sudo", help="Read IMAGE through sudo.")] = False,
) -> None:
    """Say whether an APFS or HFS+ volume is slow because of its layout, and what takes its space.

    IMAGE is only read. An encrypted volume's passphrase is asked for, or is the first line of stdin.
    """
    # These load pandas, which the other commands do without.
    from fslab.analysis.enumeration.data import Model
    from fslab.analysis.enumeration.parameters import Parameters
    from fslab.commands.keep import require_new_name
    from fslab.commands.scan import report, stored

    if not image:
        raise UserError("IMAGE is empty. Name an image, a device or a mounted volume.")
    if list_paths and ncdu:
        raise UserError("--list and --ncdu treat a linked folder differently. Give one of them.")
    model = Model.of(Parameters.saved(disk=disk))
    if keep is not None:
        require_new_name(KEPT, keep)
    for output in filter(None, (ncdu, plot)):
        _require_writable(output, image)
    if plot:
        from fslab.commands.scan import plot as plotting  # It loads matplotlib.

        plotting.require_format(plot)

    with connect(target, sudo) as host, native.installed_for_command(host, [scanner.PROGRAM], "scan"):
        reader = Reader(host, source.locate(host, image))
        found = reader.volumes(volume)
        flags = [f"--cache-bytes={cache << 20}"]
        volumes: list[Record] = []
        with exporting(ncdu, reader.image, len(found) > 1) if ncdu else nullcontext() as export:
            for each in found:
                if export:
                    export.start_volume(each["volume"])
                    read = reader.read(each, [*flags, "--list", "--links-once"], export.add)
                elif list_paths and as_json:
                    paths = listing.JsonPaths(is_first=each is found[0])
                    read = reader.read(each, [*flags, "--list"], paths.add)
                    paths.finish(report.record(read, model), is_last=each is found[-1])
                else:
                    read = reader.read(each, [*flags, "--list"] if list_paths else flags, listing.print_line)
                volumes.append(read)
            readable = [each for each in volumes if "refused" not in each]
            if not readable:
                raise UserError("No volume was read.")
        if keep is not None:
            folder = stored.keep(host, volumes, KEPT, keep)
            say(f"Kept the scan as {folder}. `fslab report {keep}` shows it.")

    if as_json and not list_paths:
        print(json.dumps([report.record(each, model) for each in volumes], indent=2))
    elif not list_paths:
        print("\n\n".join(report.text(each, model) for each in volumes))
    if plot:
        plotting.figure(readable).savefig(plot)
