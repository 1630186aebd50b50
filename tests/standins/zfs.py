"""Enough of zfs(8) and zpool(8) to give a run FreeBSD's shape. The ZFS code itself is tested on real ZFS."""

import itertools
import os
import zlib
from pathlib import Path

from fslab.volumes.zfs import dataset as product
from standins import store
from standins.call import Failure, Misuse, parse

# The system is on one pool. The user may create datasets under one in another, which has an altroot.
USERS = ROOT, DELEGATED = "zroot/ROOT/default", "tank/lab"
RIGHTS = set(product.RIGHTS.split(","))
SERVED = {"sharenfs": "on", "com.sun:auto-snapshot": "true", "com.sun:auto-snapshot:hourly": "true"}
OBJSETS = itertools.count(500)
POOL = {"ashift": "12", "feature@lz4_compress": "active", "feature@zstd_compress": "enabled"}
INHERITED = {"type": "filesystem", "sync": "standard", "copies": "1", "dedup": "off", "encryption": "off"}


def own(call, name):
    if name not in call.system.datasets:
        raise Misuse(f"{name} is not a dataset that the caller made")
    return call.system.datasets[name]


def own_pool(call, name):
    call.need_root("permission denied")
    if name not in call.system.pools:
        raise Misuse(f"{name} is not a pool that the caller made")
    return call.system.pools[name]


def properties(call, name):
    if name in USERS:
        return INHERITED | SERVED | {"recordsize": "131072", "compression": "lz4", "available": str(1 << 40)}
    if name not in call.system.datasets:
        raise Failure(f"cannot open '{name}': dataset does not exist")
    return INHERITED | call.system.datasets[name]


def sizes(dataset):
    files = [path.read_bytes() for path in Path(dataset["path"]).rglob("*") if path.is_file()]
    logical = sum(map(len, files)) + 1
    stored = logical if dataset["compression"] == "off" else sum(len(zlib.compress(f, 1)) for f in files) + 1
    ratio = f"{max(1, logical / stored):.2f}"
    return {"usedbydataset": stored + 98304, "logicalreferenced": logical, "compressratio": ratio}


def reload_exports(call):
    call.system.export_reloads.append(call.args)


def require_module(call):
    """The tools load the module themselves, but only root may."""
    call.system.zfs_loaded_by_hand |= call.root
    if call.pitfall("root_on_ufs") and not call.system.zfs_loaded_by_hand:
        raise Failure("Failed to load zfs module: Operation not permitted")


def create(call, words):
    *options, name = [word for word in words if word != "-u"]
    parent = name.rpartition("/")[0]
    if set(options[::2]) != {"-o"} or parent not in (*call.system.pools, *USERS):
        raise Misuse(f"zfs create {words}")
    dataset = dict(setting.split("=", 1) for setting in options[1::2])
    if not call.root and (parent != DELEGATED or {key for key in dataset if ":" not in key} - RIGHTS):
        raise Failure(f"cannot create '{name}': permission denied")
    dataset |= {"mounted": "no", "objsetid": str(next(OBJSETS))}
    if parent in USERS:
        dataset = SERVED | dataset
        if "true" in dataset.values() or (dataset["mountpoint"] != "legacy" and dataset["sharenfs"] != "off"):
            raise Misuse(f"{name} would be shared, or get automatic snapshots")
        # A replication of the whole pool comes by at once.
        dataset["snapshots"] = {f"{name}@replica": ["sent to backup"]}
    if "-u" not in words and dataset.get("canmount", "on") == "on":
        reload_exports(call)
        if dataset["mountpoint"] != "legacy":
            altroot = call.system.pools.get(parent, {}).get("root", f"{call.system.folder}/mnt")
            dataset |= {"path": altroot + dataset["mountpoint"], "mounted": "yes"}
            os.makedirs(dataset["path"], exist_ok=True)
    call.system.datasets[name] = dataset


def mount_legacy(call, name, folder):
    dataset = own(call, name)
    if dataset["mountpoint"] != "legacy" or dataset["mounted"] == "yes" or not os.path.isdir(folder):
        raise Misuse(f"{name} cannot be mounted on {folder}")
    dataset |= {"path": folder, "mounted": "yes"}


def read_counts(system):
    """The sysctl variable of each mounted dataset."""
    return {
        f"kstat.zfs.{name.partition('/')[0]}.dataset.objset-0x{int(found['objsetid']):x}.nread": str(
            store.bytes_read()
        )
        for name, found in system.datasets.items()
        if found["mounted"] == "yes"
    }


def snapshots(call, name):
    """The holds on each snapshot of a dataset, or of a snapshot's dataset."""
    return own(call, name.partition("@")[0]).get("snapshots", {})


def destroy(call, name):
    if "@" in name:
        if snapshots(call, name)[name]:
            raise Failure(f"cannot destroy snapshot {name}: it's being held")
        del snapshots(call, name)[name]
        return
    if snapshots(call, name):
        raise Failure(f"cannot destroy '{name}': filesystem has children")
    dataset = call.system.datasets.pop(name)
    if dataset["mounted"] == "yes":
        reload_exports(call)
    if "path" in dataset:
        store.empty(dataset["path"])


def zfs(call):
    require_module(call)
    match call.args:
        case ["version"]:
            call.print("zfs-2.2.7-FreeBSD_ge269af1b3\nzfs-kmod-2.2.7-FreeBSD_ge269af1b3")
        case ["create", *words]:
            create(call, words)
        case ["get", "-Hp", wanted, name]:
            found = properties(call, name)
            found |= sizes(found) if wanted == "all" and name not in USERS else {}
            for key in found if wanted == "all" else wanted.split(","):
                call.print(f"{name}\t{key}\t{found.get(key, '-')}\t-")
        case ["get", "-H", "-s", "local", "-o", "value", key, name]:
            call.print(properties(call, name).get(key, "-"))
        case ["list", "-H", "-o", "name", name] if name in USERS or name in snapshots(call, name):
            call.print(name)
        case ["list", "-H", "-o", "name,userrefs", "-t", "snapshot", "-d", "1", name]:
            for snapshot, holds in snapshots(call, name).items():
                call.print(f"{snapshot}\t{len(holds)}")
        case ["holds", "-H", name]:
            for tag in snapshots(call, name)[name]:
                call.print(f"{name}\t{tag}\tMon Jan  5 10:00 2026")
        case ["release", "--", tag, name]:
            snapshots(call, name)[name].remove(tag)
        case ["set", setting, name]:
            own(call, name).update([setting.split("=", 1)])
        case ["destroy", name]:
            destroy(call, name)
        case _:
            raise Misuse(f"zfs {call.args}")


def zpool(call):
    require_module(call)
    pools, datasets = call.system.pools, call.system.datasets
    if call.args[0] in ("create", "export", "import", "destroy"):
        if call.system.sysctl["security.jail.jailed"] == "1":
            raise Failure("permission denied")
        reload_exports(call)
    match call.args:
        case ["create", *words]:
            call.need_root("permission denied")
            options, (name, *vdevs) = parse(words, (), dict.fromkeys(["-o", "-R", "-m"]), None, True)
            if not all(vdev.startswith("raidz") or Path(vdev).stat().st_size >= 64 << 20 for vdev in vdevs):
                raise Misuse(f"{vdevs} are not files of at least 64 MiB")
            pools[name] = {"root": options["-R"], "imported": True}
        case ["list", "-H", "-o", "name"]:
            call.print("\n".join(["tank", "zroot", *(name for name in pools if pools[name]["imported"])]))
        case ["list", "-H", "-o", "altroot", name]:
            call.print(pools.get(name, {}).get("root", "-"))
        case ["status", name] if name != "tank":
            if name not in pools or not pools[name]["imported"]:
                raise Failure(f"cannot open '{name}': no such pool")
            state = "SUSPENDED" if "waits_for" in pools[name] else "ONLINE"
            call.print(f"  pool: {name}\n state: {state}\nconfig:\n\n\t{name}  ONLINE  0  0  0\n")
        case ["clear", name]:
            # A test suspends a pool by naming the file whose space it `waits_for`.
            if not os.path.exists(own_pool(call, name).get("waits_for", "/")):
                del pools[name]["waits_for"]
        case ["list", "-HPv", "-o", "name", "tank"]:
            call.print("tank\n\t/dev/ada0p3\t1.81T\t1.2G\t1.81T\t-\t-\t0%\t0.06%\t-\tONLINE")
        case ["list", "-HPv", "-o", "name", "zroot"]:
            call.print("zroot\n\t/dev/gpt/zfs0.eli\t1.81T\t1.2G\t1.81T\t-\t-\t0%\t0.06%\t-\tONLINE")
        case ["status", "tank"]:
            call.print("config:\n\n\tNAME        STATE\n\ttank        ONLINE\n\t  ada0p3    ONLINE\n")
        case ["get", "-Hp", "all", "tank"] | ["get", "all", "tank"] | ["get", "ashift", "tank", "ada0p3"]:
            call.print("\n".join(f"tank\t{key}\t{value}\t-" for key, value in POOL.items()))
        case ["sync", name] if name in ("tank", "zroot", *pools):
            pass
        case ["export", name]:
            own_pool(call, name)["imported"] = False
        case ["import", "-d", _, "-R", root, name]:
            own_pool(call, name).update(root=root, imported=True)
        case ["destroy", name]:
            if "waits_for" in own_pool(call, name):
                raise Misuse("destroying a suspended pool blocks for ever")
            for dataset in [dataset for dataset in datasets if dataset.startswith(name + "/")]:
                if os.path.exists(path := datasets.pop(dataset)["path"]):
                    store.empty(path)
            del pools[name]
        case _:
            raise Misuse(f"zpool {call.args}")
