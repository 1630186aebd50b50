"""Reading a pool's description. The `zpool status` and `zdb` texts are synthetic."""

import pytest

from fslab.commands.zfs.notes import premises
from fslab.hosts.local import LocalHost
from fslab.hosts.process import Result
from fslab.volumes.zfs.tools import parse_properties
from fslab.zfsmodel.pool import inspect, parse_status
from fslab.zfsmodel.predict import Request
from fslab.zfsmodel.settings import Draid, Mirror, Raidz

STATUS = """\
  pool: p
 state: DEGRADED
config:

\tNAME             STATE     READ WRITE CKSUM
\tp                DEGRADED     0     0     0
\t  indirect-0     ONLINE       0     0     0
\t  raidz2-1       DEGRADED     0     0     0
\t    da0          ONLINE       0     0     0
\t    replacing-1  DEGRADED     0     0     0
\t      da1        FAULTED      0     0     0
\t      da9        ONLINE       0     0     0
\t    da2          ONLINE       0     0     0
\t    da3          ONLINE       0     0     0
\tspecial\t
\t  mirror-2       ONLINE       0     0     0
\t    nda0         ONLINE       0     0     0
\t    nda1         ONLINE       0     0     0
\tlogs\t
\t  nda2           ONLINE       0     0     0

errors: No known data errors
"""


class Recorded(LocalHost):
    """Answers commands from a table, and fails any other."""

    privileged = False

    def __init__(self, answers):
        super().__init__()
        self.answers = answers

    def has(self, tool):
        return True

    def program(self, *_):
        return [{"type": "zfs", "device": "p/my mail"}]

    def run(self, argv, **_):
        answer = self.answers.get(" ".join(argv))
        return Result(0 if answer else 1, (answer or "").encode(), "")


def test_only_data_devices_make_the_layout():
    vdevs, has_special = parse_status(STATUS)
    assert [vdev.layout for vdev in vdevs] == [Raidz(2, 4)]
    assert has_special
    assert parse_status("") == ([], False)


def test_zdb_gives_the_first_ashift():
    answers = {"zdb -C p": "children[0]:\n    ashift: 13\nchildren[1]:\n    ashift: 9\n"}
    assert inspect(Recorded(answers), "/mail").ashift == 13


def test_draid_is_read_from_its_name():
    status = STATUS.replace("raidz2-1", "draid1:2d:4c:1s-1")
    pool = inspect(Recorded({"zpool status p": status}), "/mail")
    assert (pool.layout, pool.caveats) == (Draid(1, 2, 4, 1), [])


def test_what_limits_the_advice_is_read():
    answers = {"zpool get all p": "p  bootfs  p/ROOT  local\np  feature@zstd_compress  disabled  local\n"}
    pool = inspect(Recorded(answers), "/mail")
    assert (pool.boots, pool.lacks) == (True, ("zstd_compress",))
    assert inspect(Recorded({"test -e /boot": "\n"}), "/mail").boots
    assert not inspect(Recorded({}), "/mail").boots


def test_a_dataset_name_may_have_spaces():
    assert parse_properties("p/my mail\trecordsize\t16384\tlocal\n") == {"recordsize": "16384"}


def test_openzfs_capture(samples):
    def captured(name):
        return (samples / "openzfs-2.3.2" / name).read_text()

    answers = {
        "zfs version": captured("zfs-version.txt"),
        "zfs get -Hp all p/my mail": captured("zfs-get-Hp-all.txt"),
        "zpool get all p": captured("zpool-get-Hp-all.txt"),
    }
    pool = inspect(Recorded(answers), "/mail")
    assert (pool.version, pool.ashift, pool.recordsize, pool.embeds) == ("2.3.2", 12, 131072, True)
    assert not pool.layout_known and not pool.caveats


def test_the_device_outranks_the_pool_and_what_is_left_out_is_named():
    answers = {
        "zfs get -Hp all p/my mail": "d\tencryption\taes-256-gcm\t-\nd\tcopies\t2\tlocal\n",
        "zpool get all p": "p  ashift  12  local\n",
        "zpool get ashift p raidz2-1": "raidz2-1  ashift  9  -\n",
        "zpool status p": STATUS,
    }
    pool = inspect(Recorded(answers), "/mail")
    assert (pool.ashift, pool.layout, pool.embeds) == (9, Raidz(2, 4), False)
    assert (pool.encrypted, pool.special, pool.caveats) == (True, 0, ["copies=2"])


TWO_MIRRORS = """\
\tNAME        STATE     READ WRITE CKSUM
\tp           ONLINE       0     0     0
\t  mirror-0  ONLINE       0     0     0
\t    da0     ONLINE       0     0     0
\t    da1     ONLINE       0     0     0
\t  mirror-1  ONLINE       0     0     0
\t    da2     ONLINE       0     0     0
\t    da3     ONLINE       0     0     0
"""


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ({"zpool get all p": "p  feature@raidz_expansion  active  local\n"}, "expansion of RAIDZ"),
        (
            {"zpool status p": "expand: expansion of raidz2-0 in progress\n" + TWO_MIRRORS},
            "expansion of RAIDZ",
        ),
        ({"zdb -C p": "    ashift: 9\n    ashift: 12\n"}, "another ashift"),
        (
            {f"zpool get ashift p mirror-{n}": f"mirror-{n}  ashift  {9 + 3 * n}  -\n" for n in (0, 1)},
            "another ashift",
        ),
        ({"zfs get -Hp all p/my mail": "d\tdnodesize\tauto\tlocal\n"}, "dnodesize=auto"),
    ],
)
def test_what_is_not_modelled_is_a_caveat_in_the_output(answers, words):
    usual = {"zpool status p": TWO_MIRRORS, "zdb -C p": "    ashift: 12\n" * 2 + "    ashift: 9\n"}
    usual["zpool get all p"] = "p  feature@raidz_expansion  enabled  local\n"
    plain = inspect(Recorded(usual), "/mail")
    assert (plain.layout, plain.special, plain.caveats) == (Mirror(2), None, [])
    said = premises(Request(), inspect(Recorded(usual | answers), "/mail"), set())
    assert said[-1].startswith("The prediction leaves out") and words in said[-1]


def test_an_automatic_ashift_is_unknown():
    assert inspect(Recorded({"zpool get all p": "p  ashift  0  default\n"}), "/mail").ashift is None
