"""`fslab zfs` and its model against OpenZFS in the guest. With `-s`, each comparison prints its errors."""

import json
import os
import random
import re
import shutil
import subprocess
from contextlib import nullcontext
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fslab.cli import app
from fslab.commands.zfs import command, recipe
from fslab.hosts import native
from fslab.hosts.guest import Guest, unavailable
from fslab.zfsmodel.pool import inspect
from fslab.zfsmodel.settings import parse_layout
from support.attributes import add_acls, add_attributes

pytestmark = [pytest.mark.guest, pytest.mark.xdist_group("zfsmodel-openzfs")]

HOUR = 3600
PARAMETERS = "/sys/module/zfs/parameters"


def bring(folder, tool):
    """A shell function that runs this machine's GNU tool in the guest, whose own lacks attributes."""
    program = shutil.which(tool, path="/usr/bin:/bin")
    libraries = re.findall(r"/\S+", subprocess.check_output(["ldd", program], text=True))
    for path in (program, *libraries):
        shutil.copy(path, folder)
    loader = next(Path(path).name for path in libraries if "/ld-" in path)
    return f'{tool}() {{ {folder}/{loader} --library-path {folder} {folder}/{tool} "$@"; }}\n'


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    if reason := unavailable(zfs=True):
        pytest.skip(reason)  # Building the module is opt-in, even in CI.
    with Guest(tmp_path_factory.mktemp("guest"), zfs=True, memory_mib=4096) as host:
        host.sh(
            f"echo 536870912 >{PARAMETERS}/zfs_arc_max; echo 1000 >{PARAMETERS}/zfs_sync_pass_dont_compress"
        )
        host.install(["fs-sys", "fs-zsize"], host.bin)
        yield host


@pytest.fixture
def shell(guest):
    """Runs a script in a folder for the files of a pool called `tank`, and gives its output."""
    tools = bring(guest.folder, "tar") + bring(guest.folder, "cp")

    def run(script, *arguments):
        start = f"set -e\n{tools}mkdir -p /var/tmp/disks\ncd /var/tmp/disks\n"
        return guest.sh(start + script, *arguments, timeout=HOUR).stdout

    yield run
    run("zpool destroy tank || true; rm -rf /var/tmp/disks /tank /NEW")


def make_pool(shell, layout="single", groups=1, ashift=12, special=False, options=""):
    layout = parse_layout(layout)
    words = []
    for group in range(groups):
        words += [layout.vdev, *(f"$PWD/{group}-{disk}" for disk in range(layout.disks))]
    if special:
        words += ["special mirror", *(f"$PWD/s{disk}" for disk in range(layout.redundancy + 1))]
    files = " ".join(word for word in words if "/" in word)
    shell(f"truncate -s 2G {files}; zpool create -o ashift={ashift} {options} tank {' '.join(words)}")


def allocated(shell):
    """On the data vdevs, with parity but not a mirror's copies."""
    listing = shell("zpool sync tank; zpool list -HPpv -o name,size,allocated tank").partition("special")[0]
    rows = [line.split("\t") for line in listing.splitlines() if line.startswith("\t")]
    return sum(int(row[3]) for row in rows if row[3].isdecimal())


def unpack(guest, shell, tree, properties):
    """Copy a tree of this machine to the new dataset tank/files."""
    archive, keep = guest.folder / "tree.tar", ["--xattrs", "--xattrs-include=*"]
    subprocess.run(["tar", *keep, "-cf", archive, "-C", tree, "."], check=True)
    shell(f"zfs create {' '.join(f'-o {each}' for each in properties)} tank/files")
    shell('tar "$@" -C /tank/files', *keep, "-xf", archive)
    archive.unlink()


def used(shell, dataset="tank/files"):
    return int(shell(f"zpool sync tank; zfs get -Hpo value usedbydataset {dataset}"))


@pytest.fixture
def compare(guest, shell, predicted_quickly, request):
    """Predict a tree, copy it to such a dataset, and require `used` to be that close."""

    def run(
        tree, layout="single", groups=1, ashift=12, compression="lz4", xattr="sa", special=None, within=0.02
    ):
        make_pool(shell, layout, groups, ashift, special is not None)
        before = allocated(shell)
        properties = [f"compression={compression}", f"xattr={xattr}", "acltype=posixacl", "atime=off"]
        unpack(guest, shell, tree, properties + [f"special_small_blocks={special}"] * (special is not None))
        measured, grown = used(shell), (allocated(shell) - before) * parse_layout(layout).copies
        pool = inspect(guest, "/tank/files")
        assert (pool.layout.name, pool.caveats) == (layout, [])
        fields = {"version": pool.version, "layouts": (pool.layout,), "specials": (special,), "xattr": xattr}
        (row,) = predicted_quickly(tree, [compression], ashifts=(ashift,), **fields).rows
        print(
            f"\n{request.node.name}: {row['files']:,} files, {row['input_bytes']:,} B, used {measured:,}. "
            f"Errors: used {row['used_bytes'] / measured - 1:+.2%}, "
            f"data disks {row['data_disk_bytes'] / grown - 1:+.2%}"
        )
        assert row["used_bytes"] == pytest.approx(measured, rel=within)

    return run


@pytest.fixture
def mail(real_mail, tmp_path):
    """Every sixth message, but for the group from which the model's figures for attributes were set."""
    paths = sorted(path for path in real_mail.glob("*/*.txt") if path.parent.name != "spam-2")
    for number, path in enumerate(paths[::6]):
        (tmp_path / f"mail/{number // 50}").mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, tmp_path / f"mail/{number // 50}/{path.name}")
    return tmp_path / "mail"


@pytest.mark.parametrize("ashift", [9, 12])
@pytest.mark.parametrize("xattr", ["sa", "dir"])
@pytest.mark.parametrize("add", [add_attributes, add_acls])
def test_attributes_and_acls(compare, mail, add, xattr, ashift):
    add(mail, seed=4)
    # Here ZFS's own figure varies by 1% between runs, and the model is about 2% above it.
    varies = (add, xattr, ashift) == (add_acls, "sa", 12)
    compare(mail, ashift=ashift, xattr=xattr, within=0.03 if varies else 0.02)


@pytest.mark.parametrize(
    ("layout", "groups", "settings"),
    [
        ("draid2:4d:11c:1s", 1, {}),
        ("draid1:3d:5c:0s", 1, {"ashift": 9, "compression": "zstd-3"}),
        ("draid2:8d:12c:1s", 1, {"special": 8192}),
        ("raidz2:4", 2, {}),
        ("raidz1:3", 3, {"ashift": 9}),
        ("mirror:2", 4, {}),
    ],
    ids=str,
)
def test_draid_and_several_groups(compare, mail, layout, groups, settings):
    (mail / "mbox").write_bytes(b"".join(path.read_bytes() for path in sorted(mail.glob("*/*"))))
    compare(mail, layout, groups, **settings)


def test_a_large_tree(compare):
    if not (tree := os.environ.get("FSLAB_LARGE_TREE")):
        pytest.skip("Name a folder of 1 to 2 GB in FSLAB_LARGE_TREE.")
    compare(tree, "raidz2:6")


def advice(*arguments):
    return CliRunner().invoke(app, ["zfs", *map(str, arguments)], catch_exceptions=False).stdout


def commands_in(text):
    return re.findall(r"^    (?:zfs|zpool|cp) (?:.*\\\n)*.*", text, re.MULTILINE)


@pytest.fixture
def advice_there(guest, monkeypatch):
    """The advice for files of the guest, whose programs have no codec's library."""

    def run(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(command, "connect", lambda _: nullcontext(guest))
            patch.setattr(native, "installed_for_command", lambda *_: nullcontext())
            return advice(*arguments)

    return run


@pytest.mark.parametrize(
    "root", ["", "-m none -O copies=2 -O dnodesize=auto", "-d -o feature@lz4_compress=enabled"]
)
def test_the_printed_commands_give_the_printed_space(guest, shell, advice_there, tmp_path, root):
    generator = random.Random(0)
    for number in range(40):
        text = b"".join(generator.choices([b"one ", b"two ", generator.randbytes(9)], k=50_000))
        (tmp_path / f"{number}.png").write_bytes(b"\x89PNG" + text)
    add_attributes(tmp_path, seed=3)
    add_acls(tmp_path, seed=3)
    make_pool(shell, "raidz1:3", options=root)
    unpack(guest, shell, tmp_path, ["compression=off", "acltype=posixacl", "mountpoint=/tank/files"])
    before = used(shell)
    (row,) = (row for row in json.loads(advice_there("/tank/files", "--json")) if row["recommended"])
    assert (row["compression"], row["recordsize"]) == ("lz4", 1 << (17 if "-d " in root else 20))
    printed = commands_in(advice_there("/tank/files"))
    assert [line.split()[0] for line in printed] == ["zfs", "zfs", "zfs", "cp"]
    shell("\n".join(printed))
    assert shell("zfs get -Ho value compression tank/files") == "lz4\n"
    assert row["used_bytes"] == pytest.approx(used(shell, "tank/NEW"), rel=0.02)
    assert row["used_bytes"] < 0.8 * before


def test_the_copy_that_is_printed_for_freebsd_and_macos_writes_the_files_anew(guest, shell, tmp_path):
    """Their tar is libarchive's, so that runs here in place of GNU's."""
    for number in range(20):
        (tmp_path / f"it's {number}").write_bytes(b"one two " * 50_000)
    make_pool(shell)
    unpack(guest, shell, tmp_path, ["compression=off"])
    shell("zfs create -o compression=lz4 tank/NEW")
    printed = recipe._copy(recipe.Source(["/tank/files"], "freebsd", False, None, False), "/tank/NEW")
    shell(f'{bring(guest.folder, "bsdtar")}tar() {{ bsdtar "$@"; }}\n{printed}')
    shell("diff -r /tank/files /tank/NEW/files")
    assert used(shell, "tank/NEW") < 0.2 * used(shell)


@pytest.mark.parametrize(
    "options",
    [
        "--disks=8x12TB",
        "--disks=8x12TB --workload=vm --special-small-blocks=0,4K --encryption=on",
        "--disks=13x4TB --survive=1",
        "--disks=11x4TB --layout=draid2:4d:11c:1s --special-small-blocks=0",
        "--disks=1x1TB",
    ],
)
def test_the_printed_pool_can_be_made_and_holds_what_is_printed(guest, shell, mail, options):
    (row,) = (row for row in json.loads(advice(mail, *options.split(), "--json")) if row["recommended"])
    (create,) = commands_in(advice(mail, *options.split()))
    create = re.sub(r"(DISK|SSD)\d+", r"$PWD/\g<0>", create).replace("POOL", "tank")
    size = int(re.search(r"x(\d+)TB", options)[1]) * 10**12
    disks, ssds = (" ".join(re.findall(rf"{kind}\d+", create)) for kind in ("DISK", "SSD"))
    shell(f"truncate -s {size} {disks}; truncate -s 1G none {ssds}; yes passphrase | {create}")
    pool = inspect(guest, "/tank")
    assert (pool.layout.name, pool.compression, pool.recordsize, pool.special, pool.encrypted) == tuple(
        row[key] for key in ("layout", "compression", "recordsize", "special_small_blocks", "encrypted")
    )
    room = row["fits_bytes"] / row["input_bytes"] * (row["used_bytes"] - row["special_bytes"])
    available = int(shell("zfs get -Hpo value available tank"))
    print(f"\n{options}: {row['groups']} x {row['layout']}. Error in the room: {room / available - 1:+.2%}")
    assert room == pytest.approx(available, rel=0.02)
    (create,) = commands_in(advice(mail, *options.split()[1:]))  # the dataset alone
    shell(f"yes passphrase | {create.replace('POOL', 'tank')}")


def test_a_file_that_is_being_written_does_not_make_the_pool_sync(guest):
    # With this timeout, only a request ends a transaction group.
    script = """
    set -e
    timeout=/sys/module/zfs/parameters/zfs_txg_timeout
    truncate -s 256M /var/tmp/busy && zpool create busy /var/tmp/busy
    echo 3600 >$timeout
    seq 99999 | dd of=/busy/image bs=1M seek=8 && zpool sync busy
    while :; do echo data | dd of=/busy/image bs=4k conv=notrunc 2>/dev/null; done &
    writer=$!
    sleep 1
    groups() { tail -n 1 /proc/spl/kstat/zfs/busy/txgs | cut -d' ' -f1; }
    groups && "$1" --compression=lzjb /busy >/dev/null && groups
    kill $writer && sleep 1
    echo 5 >$timeout
    zpool destroy busy && rm /var/tmp/busy
    """
    guest.install(["fs-zsize"], guest.bin)
    before, after = guest.sh(script, f"{guest.bin}/fs-zsize").stdout.split()
    assert after == before
