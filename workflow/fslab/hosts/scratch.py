"""The marked folder of our own on a target. Nothing is written or deleted outside it."""

import itertools
import posixpath
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from humanfriendly import format_size

from fslab.errors import FslabError, UserError
from fslab.hosts.base import Host
from fslab.hosts.journal import Journal

MARKER = ".fslab-scratch"
# The suffix keeps Spotlight out.
WORK = "work.noindex"
CHECKPOINTS = "checkpoints.noindex"
JOBS = "jobs.noindex"
REMOVAL_TIMEOUT = 4 * 3600

# Prints the parent's real path, then the state of our folder in it. The order of the tests allows for
# another job that is making and marking the folder at this moment.
INSPECT = f"""
cd -P "$1" 2>/dev/null || {{ echo; echo missing; exit; }}
pwd -P
if [ -L "$2" ]; then echo link
elif [ ! -e "$2" ]; then if [ -w . ]; then echo free; else echo unwritable; fi
elif [ -d "$2" ] && [ -O "$2" ] && [ -z "$(ls -A "$2")" ]; then echo free
elif [ -d "$2" ] && [ -O "$2" ] && [ -f "$2/{MARKER}" ]; then echo ours
else echo foreign; fi
"""

REFUSALS = {
    "missing": "The scratch folder {parent} does not exist on the target, or cannot be entered.\n"
    "Create it, or set scratch to another folder.",
    "unwritable": "The scratch folder {parent} is not writable.\nSet scratch to a folder of your own.",
    "link": "{root} is a symbolic link, so fslab will not write or delete there.\n"
    "Remove the link, and set scratch to the real folder.",
    "foreign": "{root} exists, but fslab did not make it.\nMove it away, or set scratch to another folder.",
}


class Scratch:
    """Our folder inside one scratch location. Making the object checks it and writes nothing.

    `work` and `journal` are those of this job, and are emptied around it. They lie in `root` for a job that
    runs alone, and otherwise in a folder of its own under `jobs`. `checkpoints` outlives an interruption,
    until its job finishes.
    """

    def __init__(self, host: Host, parent: str, label: str) -> None:
        self.host = host
        self.label = label  # stands for the path in a run
        name = f"fslab-scratch-{host.facts.uid}"
        real, state = host.sh(INSPECT, host.absolute(parent), name).stdout[:-1].rsplit("\n", 1)
        self.parent = real or host.absolute(parent)
        self.root = posixpath.join(self.parent, name)
        if state in REFUSALS:
            raise UserError(REFUSALS[state].format(parent=self.parent, root=self.root))
        self.claimed = state == "ours"
        self.jobs = f"{self.root}/{JOBS}"
        self.checkpoints = f"{self.root}/{CHECKPOINTS}"
        self._numbers = itertools.count(1)
        self.move_to(self.root)

    def move_to(self, area: str) -> None:
        """Keep `work` and `journal` in this folder from now on."""
        self.area = area
        self.work = f"{area}/{WORK}"
        self.journal = Journal(self, area)

    def job_areas(self) -> list[str]:
        """The folders of the jobs that share this scratch, alive or not."""
        return [f"{self.jobs}/{name}" for name in self.host.run(["ls", self.jobs]).stdout.split()]

    def new_job_area(self) -> str:
        area = f"{self.jobs}/{secrets.token_hex(4)}"
        self.host.run(["mkdir", area, f"{area}/{WORK}", f"{area}/journal"])
        return area

    def clear(self, area: str) -> None:
        """Delete what a job made, once its journal has been undone."""
        if area == self.root:
            self.empty(f"{area}/{WORK}")
        else:
            self.remove(area)

    @cached_property
    def free_bytes(self) -> int:
        """The space that was free when first asked, with what our own leftovers will give back."""
        # Names may hold spaces, so find the three numbers that come before the percentage.
        row = re.search(r"\d+\s+-?\d+\s+(-?\d+)\s+\d+%", self.host.run(["df", "-Pk", self.parent]).stdout)
        if not row:
            raise FslabError(f"df does not say how much is free in {self.parent}.")
        own = self.host.run(["du", "-skx", self.root], check=False).stdout.split() if self.claimed else []
        return (int(row[1]) + int(own[0] if own else 0)) * 1024

    def require_space(self, needed: int, purpose: str) -> None:
        if needed > self.free_bytes:
            raise UserError(
                f"{purpose} needs {format_size(needed)} in {self.parent}, which has "
                f"{format_size(max(0, self.free_bytes))} free.\n"
                "Free some space, set scratch to a larger disk, or choose a smaller scale."
            )

    def claim(self) -> None:
        """Make and mark the folder. Only its owner can enter it, since it may hold copies of mail."""
        script = f"""
        [ -d "$1" ] || mkdir -m 700 "$1" || [ -d "$1" ] || exit
        [ ! -L "$1" ] && [ -O "$1" ] || {{ echo "$1 is not ours" >&2; exit 1; }}
        cd "$1" && : >{MARKER} && mkdir -p journal {JOBS} {WORK} {CHECKPOINTS}
        """
        self.host.sh(script, self.root)
        self.claimed = True

    def discard(self) -> None:
        """Give the folder up. This fails, and deletes nothing, if another run has begun to use it."""
        script = f"""
        cd "$1" && rmdir {JOBS} {WORK} {CHECKPOINTS} journal && rm -rf bin &&
        rm -f {MARKER} .metadata_never_index .DS_Store && cd / && rmdir "$1"
        """
        self.host.sh(script, self.root)
        self.claimed = False

    def require_inside(self, path: str) -> str:
        """Pass a path on only if it lies in our folder, even after following the links above it."""
        script = 'cd "$1" 2>/dev/null && pwd -P || printf "%s\\n" "$1"'
        above = self.host.sh(script, posixpath.dirname(path)).stdout[:-1]
        real = posixpath.normpath(posixpath.join(above, posixpath.basename(path)))
        if not real.startswith(self.root + "/"):
            raise FslabError(f"Refusing to touch {path}: it is outside {self.root}.")
        return path

    def remove(self, path: str) -> None:
        """Delete something inside our folder. It follows no link and stops at a mounted volume."""
        self.require_inside(path)
        self.host.program("fs-sys", "remove", path, root=self.host.privileged, timeout=REMOVAL_TIMEOUT)

    def empty(self, folder: str) -> None:
        self.remove(folder)
        self.host.mkdir(folder)

    @contextmanager
    def folder(self, hint: str) -> Iterator[str]:
        """A new, empty folder that is deleted on the way out."""
        path = f"{self.work}/{next(self._numbers)}-{re.sub(r'[^A-Za-z0-9]+', '-', hint)[:24]}"
        self.host.run(["mkdir", path])
        try:
            yield path
        finally:
            self.remove(path)
