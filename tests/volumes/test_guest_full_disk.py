"""A guest's commands write their output to the scratch disk, which may fill while they run."""

import subprocess

import pytest

from fslab.errors import CommandError
from fslab.hosts.guest import Guest
from fslab.volumes.guest import FIND_DISK

pytestmark = pytest.mark.root


def test_the_search_for_a_disk_ends_and_names_the_full_scratch_disk(guest_folder):
    small = guest_folder / "small"
    small.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=128m", "small", small], check=True)
    try:
        (small / "image").write_bytes(bytes(2**20))
        with Guest(small, memory_mib=512) as guest:
            serial = guest.machine.plug(small / "image")
            with pytest.raises(CommandError, match="No space left on device"):
                guest.sh(
                    f'cat /dev/zero >"$2" 2>/dev/null; {FIND_DISK}', serial, small / "filler", timeout=60
                )
    finally:
        subprocess.run(["umount", small], check=True)
