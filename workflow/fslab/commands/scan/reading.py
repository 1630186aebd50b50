"""Reading an image's volumes one by one, so that one that is locked or damaged does not stop the others."""

import getpass
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

from fslab.commands.scan.unpacker import unpacking
from fslab.errors import CommandError, UserError
from fslab.hosts.base import Host, Record
from fslab.runtime.console import printable, say
from fslab.volumes import scan as scanner

ATTEMPTS = 3

TakePath = Callable[[Record], None]


def _printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    console = Console(stderr=True)
    hidden = not console.is_terminal
    with Progress(console=console, transient=True, disable=hidden, redirect_stdout=False) as bar:
        yield bar


class Reader:
    """One image or device on a host that has fs-scan."""

    def __init__(self, host: Host, image: str) -> None:
        self.host, self.image = host, image
        self._passphrases: dict[int, bytes] = {}
        self._piped: bytes | None = None
        self._said: set[str] = set()

    def _warn(self, warning: str) -> None:
        if warning not in self._said:
            self._said.add(warning)
            say(f"fslab: {warning}")

    def _run(self, number: int | None, flags: Sequence[str], take_path: TakePath = print) -> list[Record]:
        """The lines of the volumes. The one that `number` names also gets its snapshots and large folders."""
        lists: dict[str, list[Record]] = {"snapshot": [], "large_folder": []}
        with unpacking(self.image) as unpacker, _progress_bar() as bar:
            task = bar.add_task("Opening", total=None)

            def on_line(line: Record) -> None:
                if line["kind"] == "path":
                    if bar.live.is_started:  # It would be drawn among the paths.
                        bar.stop()
                    take_path(line)
                elif line["kind"] == "read":
                    unpacker.answer(line["offset"], line["size"])
                elif line["kind"] == "progress":
                    title = f"Reading {line['reading']}"
                    bar.update(task, description=title, completed=line["done"], total=line["total"])
                else:
                    lists[line["kind"]].append({k: v for k, v in line.items() if k not in ("kind", "volume")})

            flags = [*flags, "--lenient", "--progress", f"--volume={number or 0}"]
            if self.host.local:
                flags.append(f"--unpacker={unpacker.path}")
            passphrase = self._passphrases.get(number or 0, b"")
            try:
                found = scanner.scan(self.host, self.image, flags, on_line, self.host.sudo, passphrase)
            except (UserError, CommandError) as error:
                # Root is no cure for "Operation not permitted", which comes from a Mac's privacy controls.
                needs_root = str(error).endswith("Permission denied") and not self.host.sudo
                cure = ".\nTo read it as root, add --sudo." if needs_root else ""
                error.args = (_printable_lines(str(error)) + cure,)
                raise
        for warning in found.warnings:
            if not warning.startswith("cannot read volume"):  # The volume's own line has that.
                self._warn(printable(warning))
        snapshots = sorted(lists["snapshot"], key=lambda each: each["created"])
        more = {"snapshot_list": snapshots, "largest_folders": lists["large_folder"]}
        return [each | {"image": self.image} | (more if "files" in each else {}) for each in found.volumes]

    def _answers(self, volume: Record) -> Iterator[bytes]:
        """Passphrases to try: those typed at the terminal, or else the first line of stdin."""
        if not sys.stdin.isatty():
            if self._piped is None:
                self._piped = sys.stdin.buffer.readline().rstrip(b"\r\n")
            yield self._piped
            return
        prompt = f"Passphrase of volume {volume['volume']}, “{printable(volume['name'])}” (empty to skip): "
        for attempt in range(ATTEMPTS):
            try:
                yield os.fsencode(getpass.getpass(f"That is not it. {prompt}" if attempt else prompt))
            except EOFError:
                return

    def _unlocked(self, volume: Record) -> Record:
        for passphrase in self._answers(volume):
            if not passphrase:
                break
            self._passphrases[volume["volume"]] = passphrase
            (volume,) = self._run(volume["volume"], ["--identify"])
            if not volume.get("locked"):
                break
        return volume

    def _refusal(self, volume: Record) -> str:
        return printable(f"cannot read volume {volume['volume']} of {self.image}. {volume['refused']}")

    def volumes(self, only: int | None) -> list[Record]:
        """Find the volumes, and ask for all passphrases before the long work. At least one can be read."""
        found = [
            self._unlocked(each) if each.get("locked") else each for each in self._run(only, ["--identify"])
        ]
        refusals = [self._refusal(each) for each in found if "refused" in each]
        if len(refusals) == len(found):
            raise UserError("\n".join(refusals))
        for refusal in refusals:
            self._warn(refusal)
        return found

    def read(self, volume: Record, flags: Sequence[str], take_path: TakePath) -> Record:
        """The counts and traces of one of `volumes`, or why it is `refused`."""
        if "refused" in volume:
            return volume
        try:
            (volume,) = self._run(volume["volume"], ["--snapshots", "--largest", *flags], take_path)
        except UserError as error:
            self._warn(str(error))
            # A kept run holds this reason, and so it does not name the image.
            return volume | {"refused": "It is damaged, or changed while it was read."}
        if "refused" in volume:
            self._warn(self._refusal(volume))
        return volume
