"""A pool on the kernel's ZFS whose disk has filled, against the stand-ins."""

from pathlib import Path

import pytest

from fslab.errors import FslabError
from fslab.volumes.zfs import ZfsPool, full_disk


def test_the_reserve_is_given_up_and_the_pool_resumed_before_it_is_destroyed(freebsd, open_site):
    site = open_site(sudo=True)
    with pytest.raises(FslabError, match="could not write"), ZfsPool(site, "pool", 0) as volume:
        (reserve,) = Path(site.scratch.work).glob("*/reserve")
        assert reserve.stat().st_blocks * 512 >= 64 << 20
        freebsd.pools[volume.pool]["waits_for"] = reserve
        volume.flush()
    assert not freebsd.pools


def test_a_pool_that_stays_suspended_is_left_to_the_journal(freebsd, open_site, monkeypatch, tmp_path):
    monkeypatch.setattr(full_disk, "RESUME_SECONDS", 0.5)
    site = open_site(sudo=True)
    (tmp_path / "filler").touch()
    with pytest.raises(FslabError, match="then run `fslab clean`"), ZfsPool(site, "pool", 0) as volume:
        freebsd.pools[volume.pool]["waits_for"] = tmp_path / "filler"
    (tmp_path / "filler").unlink()
    assert site.scratch.journal.recover() == ["zfs-pool"]
    assert not freebsd.pools
