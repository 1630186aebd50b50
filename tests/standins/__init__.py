"""A pretended Mac or FreeBSD machine: strict stand-ins for its tools, for a PATH of their own.

Each tool is a small script that hands its call to a thread of the test, where the machine's state lives.
A call that the manual forbids, or that would touch something of the user's, lands in `misuses`.
The real programs run too, with `cc` swapping their system layer for the one in native/.

Set `pitfalls[name]` to True, or to a number of times. `PITFALLS` lists the names.
"""

import os
import shlex
import shutil
import threading
import traceback
from pathlib import Path

from fslab.hosts.base import STAND_IN_MARKER
from standins import common, freebsd, macos
from standins.call import Call, Failure, Misuse

HERE = Path(__file__).parent

PITFALLS = {
    "battery": "the Mac is on its battery",
    "busy_attach": "attach fails",
    "busy_create": "create fails, and leaves its image attached",
    "busy_detach": "detach fails without force; on a Mac it has unmounted the volume by then",
    "busy_unmount": "unmounting fails without force",
    "corrupt": "fsck finds damage",
    "defragment_needs_root": "only root may switch defragmentation",
    "diskutil_refuses": "diskutil image attach refuses every image",
    "ditto_skips": "ditto succeeds and compresses nothing",
    "escaped": "mdconfig shows each byte of an accent as a character",
    "mdutil_needs_root": "only root may switch Spotlight",
    "few_flags": "diskutil image attach lacks a flag that later releases have",
    "misplaced": "attach mounts the volume somewhere else than it was asked to",
    "missing_keys": "property lists lack their optional keys",
    "newfs_fails": "newfs runs out of space",
    "no_snapshot": "the user's snapshot command succeeds and does nothing",
    "number_reused": "detach reports failure though it worked, and the user's image takes the number",
    "other_band_size": "a bundle gets another band size than was asked for",
    "root_on_ufs": "FreeBSD boots from UFS, so the zfs module is not loaded until root uses it",
    "stuck": "detaching fails even with force",
    "throttled": "the processor is slowed by heat",
    "tmutil_denied": "tmutil fails",
    "unlabelled": "glabel does not know the label that a pool lies on",
    "unlisted": "neither hdiutil info nor ioreg lists any image",
    "unmountable": "attach leaves the image attached but cannot mount it",
}

# These are the machine's own, but take no long options and no option after an operand.
BSD_STYLE = ("cp", "du", "ls", "mv", "rm", "touch", "truncate")

# The one form of the BSDs' stat that we use. Any other call is a misuse.
BSD_STAT = """
follow=
[ "$1" != -L ] || { follow=-L; shift; }
[ "$1 $2" != '-f file %z %Fm %N' ] || { shift 2; exec "$real" $follow -c 'file %s %.9Y %n' "$@"; }
"""


class System:
    """Use it as a context manager, and run commands with `environment`."""

    def __init__(self, folder, system, version, root=False):
        self.folder = Path(folder)
        self.os = system
        self.version = version
        self.root = root
        self.pitfalls = {}
        self.calls = []
        self.misuses = []
        self.attached = []
        self.pools = {}
        self.datasets = {}
        self.zfs_loaded_by_hand = False
        self.export_reloads = []  # the calls that made mountd read its exports again
        self.xattrs = {}  # from a path to the names of its attributes
        self.layout = None  # see standins.layout
        self._flavour = {"darwin": macos, "freebsd": freebsd}[system]
        self.sysctl = dict(self._flavour.SYSCTL)
        self._tools = common.TOOLS | self._flavour.TOOLS
        if system == "darwin":
            self._tools |= dict.fromkeys(["nproc", "timeout", "truncate"], common.linux_only)
        self._server = threading.Thread(target=self._serve, daemon=True)

    @property
    def environment(self):
        return {"PATH": f"{self.folder}/bin:{os.environ['PATH']}", "STANDIN": str(self.folder)}

    def __enter__(self):
        (self.folder / "bin").mkdir()
        os.mkfifo(self.folder / "queue")
        self._queue = os.open(self.folder / "queue", os.O_RDWR)
        ask = shlex.quote(str(HERE / "ask.sh"))
        for name in BSD_STYLE:
            refuse = f'for word; do case $word in --?*) exec /bin/sh {ask} stat {name} "$word";; esac; done'
            self._script(name, f'{refuse}\nPOSIXLY_CORRECT=1 exec {shutil.which(name)} "$@"')
        for name in self._tools:
            self._script(name, f'set -- {name} "$@"; . {ask}')
        self._script("stat", f'real={shutil.which("stat")}\n{BSD_STAT}\nset -- stat "$@"; . {ask}')
        if self.os == "darwin":
            self._script("caffeinate", f'/bin/sh {ask} caffeinate "$@" && exec {shutil.which("sleep")} 3600')
        self._script("sudo", '[ "$1" = -n ] && shift && STANDIN_SUDO=1 exec "$@"')
        self._script(
            "cc", shlex.join(["exec", "/bin/sh", str(HERE / "cc.sh"), shutil.which("cc"), self.os]) + ' "$@"'
        )
        # The guest's builder sets a PATH of its own. It must find no Debian mirror, as on those systems.
        self._script("env", 'case $* in *apt-get*) exit ;; esac; exec /usr/bin/env "$@"')
        self._script(STAND_IN_MARKER, "")
        self._publish_mounts()
        self._server.start()
        return self

    def __exit__(self, *_):
        os.write(self._queue, b"\n")
        self._server.join()
        os.close(self._queue)

    def mounts(self):
        return self._flavour.mounts(self)

    def leftovers(self):
        """What is still attached or imported, apart from the user's own."""
        return [disk["image"] for disk in self.attached if not disk["foreign"]] + [
            *self.pools,
            *self.datasets,
        ]

    def called(self, *start):
        """The calls that began with these words."""
        return [call for call in self.calls if call[: len(start)] == list(start)]

    def _script(self, name, body):
        (self.folder / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.folder / "bin" / name).chmod(0o755)

    def _publish_mounts(self):
        """For native/os.c."""
        (self.folder / "mounts.new").write_text("".join(f"{d} {k} {p}\n" for d, k, p in self.mounts()))
        (self.folder / "mounts.new").replace(self.folder / "mounts")

    def _serve(self):
        with open(self._queue, closefd=False) as queue:
            while number := queue.readline().strip():
                self._answer(self.folder / number)

    def _answer(self, stem):
        sudo, name, *args = os.fsdecode(stem.with_suffix(".args").read_bytes()).split("\0")[:-1]
        self.calls.append([name, *args])
        call, status = Call(self, args, stem.with_suffix(".in").read_bytes(), bool(sudo)), 0
        try:
            assert self.pitfalls.keys() <= PITFALLS.keys()
            self._tools[name](call)
        except Exception as error:
            failure = error if isinstance(error, Failure) else Misuse(traceback.format_exc())
            if isinstance(failure, Misuse):
                self.misuses.append(f"{shlex.join([name, *args])}: {failure}")
            call.errors += f"{name}: {failure}\n"
            status = failure.status
        self._publish_mounts()
        stem.with_suffix(".out").write_bytes(call.output)
        stem.with_suffix(".err").write_text(call.errors)
        # Opened for reading too, so that it cannot block if the caller has been killed.
        with open(os.open(stem.with_suffix(".done"), os.O_RDWR), "w") as done:
            print(status, file=done)
