"""A test of the allocation model on other files: predict a tree, then copy it to OpenZFS in the guest."""

import os
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fslab.errors import Unavailable
from fslab.hosts.base import Record
from fslab.hosts.site import Site
from fslab.studies.base import Row, Step, Unit
from fslab.studies.mail import costs
from fslab.volumes.base import PROGRAM_TIMEOUT
from fslab.volumes.zfs.guest import GuestZfsPool
from fslab.zfsmodel.predict import Request, predict
from fslab.zfsmodel.settings import Raidz, parse_layout

# A tree's archive and its copy on ZFS, with parity, both lie in the guest's memory.
MOST_BYTES = 150_000_000
VDEV_BYTES = 1 << 30

DEFAULTS = {"layout": "single", "recordsize": 131072, "encrypted": False, "special_small_blocks": None}
PREDICTED = ("used_bytes", "disk_bytes", "special_bytes", "compressratio")


@dataclass(frozen=True)
class Tree:
    """A folder of this machine. Only `kind` goes into the run."""

    kind: str
    path: str

    def stamp(self) -> tuple[int, int, int]:
        """Its entries, their bytes and their latest change; zeros if it is not there."""
        found = [
            os.lstat(os.path.join(folder, name))
            for folder, folders, files in os.walk(self.path)
            for name in (*folders, *files)
        ]
        return len(found), sum(s.st_size for s in found), max((s.st_mtime_ns for s in found), default=0)


class MeteredPool(GuestZfsPool):
    """It knows what its vdevs held before the dataset was made."""

    _bare = (0, 0)

    def create_dataset(self, mountpoint: str, *more: str) -> None:
        # Past this many passes a transaction group is written uncompressed. The next one frees that space,
        # so if it happened here, the pool would seem to grow by less than the dataset takes.
        self.host.sh("echo 1000 >/sys/module/zfs/parameters/zfs_sync_pass_dont_compress")
        self._bare = self.allocated()
        super().create_dataset(mountpoint, *more)

    def growth(self) -> tuple[int, int]:
        """What the data vdev and the special one have gained since. The pool's own records are in it."""
        main, special = self.allocated()
        return main - self._bare[0], special - self._bare[1]


def checked(site: Site) -> Unit:
    """Each tree on each kind of dataset. A tree is a job."""
    settings = site.config.study["mail"]["checked"]
    cases = [DEFAULTS | case for case in settings["cases"]]
    trees = [Tree(kind, os.path.expanduser(path)) for kind, path in settings["trees"].items() if path]
    stamps = {tree: tree.stamp() for tree in trees}
    steps = []
    for tree, (entries, size, _) in stamps.items():
        for number, case in enumerate(cases, 1):
            volume = pool(site, f"guest {tree.kind} {number}", case)
            work = partial(_compare, volume, tree, case)
            steps.append(Step(volume, "size", work, *costs.of_checking(entries, size), job=tree.kind))
    parameters = {"trees": [tree.kind for tree in trees], "cases": cases}
    private = {tree.kind: [tree.path, *stamp] for tree, stamp in stamps.items()}
    space = 3 * min(MOST_BYTES, max((size for _, size, _ in stamps.values()), default=0))
    return Unit("trees", parameters, steps, ("fs-copy", "fs-zsize"), space, private)


def pool(site: Site, name: str, case: Record) -> MeteredPool:
    layout = parse_layout(case["layout"])
    return MeteredPool(
        site,
        name,
        VDEV_BYTES,
        raidz=(layout.parity, layout.disks) if isinstance(layout, Raidz) else None,
        mirror=layout.copies,
        special=case["special_small_blocks"],
        **{key: case[key] for key in ("compression", "recordsize", "ashift", "encrypted")},
    )


@contextmanager
def staged(site: Site, tree: Tree) -> Iterator[str]:
    """A folder with `tree` and `packed/tree.tar`, so that the model and ZFS get the same files."""
    entries, size, _ = tree.stamp()
    cure = f"Name another as study.mail.checked.trees.{tree.kind}."
    if not entries or size > MOST_BYTES:
        raise Unavailable(f"The folder is missing, empty, or over {MOST_BYTES // 10**6} MB. {cure}")
    with site.scratch.folder("tree") as folder:
        site.host.mkdir(f"{folder}/packed")
        try:
            with tarfile.open(f"{folder}/packed/tree.tar", "w", format=tarfile.GNU_FORMAT) as archive:
                archive.add(Path(tree.path).resolve(), "tree")
        except PermissionError:
            raise Unavailable(f"The folder holds something that cannot be read. {cure}") from None
        site.host.sh('cd "$1" && tar -xof packed/tree.tar && chmod -R u+rwX tree', folder)
        yield folder


def unpacked(volume: MeteredPool, folder: str, layout_name: str) -> Record:
    """The space that a staged tree takes on a new pool."""
    layout = parse_layout(layout_name)
    with volume:
        packed = volume.reach(f"{folder}/packed")
        volume.host.run(["tar", "-xf", f"{packed}/tree.tar", "-C", volume.path], timeout=PROGRAM_TIMEOUT)
        measured = volume.accounting()
        main, special = volume.growth()
    growth = {
        "disk_bytes": main * layout.copies + special * (layout.redundancy + 1),
        "special_bytes": special,
    }
    return {key: measured[key] for key in ("used_bytes", "compressratio")} | growth


def _compare(volume: MeteredPool, tree: Tree, case: Record) -> Iterator[Row]:
    site, layout = volume.site, parse_layout(case["layout"])
    folder: str = site.shared((Tree, tree.kind), lambda: staged(site, tree))
    measured = unpacked(volume, folder, case["layout"])
    request = Request(
        (case["compression"],),
        (case["ashift"],),
        case["recordsize"],
        volume.version or "",
        layouts=(layout,),
        specials=(case["special_small_blocks"],),
        encrypted=case["encrypted"],
        exact=True,
        repetitions=0,
    )
    prediction = predict(site.host, f"{folder}/tree", request)
    if not prediction.rows:
        raise Unavailable(" ".join(prediction.skipped.values()))
    (row,) = prediction.rows
    columns = {"tree": tree.kind, **case, "zfs_version": volume.version}
    columns |= {key: row[key] for key in ("files", "input_bytes")} | {
        "folders": prediction.archive["folders"]
    }
    yield Row("trees", "native", columns | measured)
    values = columns | {key: row[key] for key in PREDICTED} | {"input_evidence": "native"}
    yield Row("trees_expected", "modelled", values)
