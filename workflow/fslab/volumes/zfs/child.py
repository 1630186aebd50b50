"""A dataset of ours under one of the user's, which their server neither shares nor keeps."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fslab.errors import FslabError
from fslab.hosts.base import checked
from fslab.hosts.journal import undoes
from fslab.hosts.scratch import Scratch
from fslab.volumes import mounts
from fslab.volumes.zfs.tools import Zfs, fresh_name

OWNER = "fslab:scratch"

# Snapshot and backup tools choose datasets by these. One for an interval overrides the general one.
SELECTS_FOR_SNAPSHOTS = re.compile(r"com\.sun:auto-snapshot(:.+)?|autobackup:.+")


def child_name(parent: str) -> str:
    return f"{parent}/{fresh_name()}"


@contextmanager
def mounted_child(scratch: Scratch, dataset: str, path: str, settings: Sequence[str]) -> Iterator[None]:
    """Make the dataset, and mount it on the folder `path`.

    Its mount point is `legacy`, so ZFS never mounts it: it is not shared, whatever it inherits, no altroot
    goes before its path, and the NFS exports are not reloaded.
    """
    host, zfs = scratch.host, Zfs(scratch.host)
    inherited = zfs.get(dataset.rpartition("/")[0], "all")
    selectors = sorted({"com.sun:auto-snapshot", *filter(SELECTS_FOR_SNAPSHOTS.fullmatch, inherited)})
    own = [f"{OWNER}={scratch.root}", "mountpoint=legacy", *(f"{name}=false" for name in selectors)]
    options = [word for setting in (*settings, *own) for word in ("-o", setting)]
    # Even for a legacy dataset, `zfs create` reloads the exports unless told not to mount. The first way
    # needs a right of its own, and the second OpenZFS 2.1.
    unmounted = ["-o", "canmount=noauto"] if host.privileged else ["-u"]
    with scratch.journal.record("zfs-dataset", dataset=dataset, path=path):
        zfs.run("zfs", "create", *unmounted, *options, dataset)
        mount_child(scratch, dataset, path)
        mounts.hand_to_user(host, path)
        yield


def mount_child(scratch: Scratch, dataset: str, path: str) -> None:
    mounts.mount(scratch.host, "zfs", dataset, path)
    mounts.require_on_device(scratch.host, path, dataset)


def _destroy_snapshots(zfs: Zfs, dataset: str) -> None:
    """A recursive snapshot takes in our dataset too, and a replication may then hold it."""
    listing = zfs.run("zfs", "list", "-H", "-o", "name,userrefs", "-t", "snapshot", "-d", "1", dataset)
    for name, holds in (line.split("\t") for line in listing.stdout.splitlines()):
        for hold in zfs.run("zfs", "holds", "-H", name).stdout.splitlines() if int(holds) else ():
            if not zfs.attempt("zfs", "release", "--", hold.split("\t")[1], name).ok:
                raise FslabError(
                    f"A hold keeps {name} from being destroyed. "
                    "Have root add `release` to this user's rights with `zfs allow`"
                )
        # A snapshot that its tool had marked for destruction went with its last hold.
        if zfs.attempt("zfs", "list", "-H", "-o", "name", name).ok:
            zfs.run_with_retry("zfs", "destroy", name)


@undoes("zfs-dataset")
def destroy_child(scratch: Scratch, dataset: str, path: str = "") -> None:
    """Destroy a dataset only if it carries our mark, and never a dataset below it."""
    zfs = Zfs(scratch.host)
    if dataset.partition("/")[0] not in zfs.pools():
        raise FslabError(
            f"The pool of {dataset} is not imported. Import it, so that the dataset can be removed"
        )
    mark = zfs.attempt("zfs", "get", "-H", "-s", "local", "-o", "value", OWNER, dataset)
    if "does not exist" in mark.stderr or checked("zfs get", mark).stdout != f"{scratch.root}\n":
        return
    # `zfs destroy` would unmount it too, but reloads the exports as it does.
    if path and zfs.get(dataset, "mounted")["mounted"] == "yes":
        zfs.run_with_retry("umount", scratch.require_inside(path))
    _destroy_snapshots(zfs, dataset)
    zfs.run_with_retry("zfs", "destroy", dataset)
