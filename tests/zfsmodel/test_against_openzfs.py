"""`fslab zfs` and its model against OpenZFS in the guest."""

import pytest

from fslab.hosts.guest import Guest, unavailable

pytestmark = [pytest.mark.guest, pytest.mark.xdist_group("zfsmodel-openzfs")]


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    if reason := unavailable(zfs=True):
        pytest.skip(reason)  # Building the module is opt-in, even in CI.
    with Guest(tmp_path_factory.mktemp("guest"), zfs=True) as host:
        yield host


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
