"""The causes that the programs name on a Mac, with its own system layer over a failing C library."""

import json
import subprocess
import sys

import pytest

from fslab.hosts import native

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it replaces parts of Linux's C library")

# Enough of macOS for lib/os_darwin.c, as its manual and its C library's source describe it.
MACOS = r"""
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
enum { CLOCK_UPTIME_RAW, RUSAGE_INFO_V2, F_FULLFSYNC, SYNC_VOLUME_FULLSYNC, SYNC_VOLUME_WAIT };
enum { ATTR_BIT_MAP_COUNT = 5, ATTR_VOL_INFO = 1 << 30, ATTR_VOL_SPACEUSED = 1 << 23 };
typedef void *rusage_info_t;
struct rusage_info_v2 { uint64_t ri_diskio_bytesread; };
struct attrlist { uint32_t bitmapcount, volattr; };
struct statfs {
    uint64_t f_bsize, f_blocks, f_bfree, f_bavail;
    char f_fstypename[8], f_mntonname[8], f_mntfromname[8];
};
#define clock_gettime_nsec_np(clock) 0
#define proc_pid_rusage(pid, flavour, usage) -1
#define sync_volume_np(path, flags) (errno = ENOENT, atoi(path))
#define statfs(path, info) (*(info) = (struct statfs){4096, 1000, 100, 100, "apfs", "/V", "disk5s1"}, 0)
#define getattrlist(path, list, out, size, options) \
    ((list)->volattr & ATTR_VOL_SPACEUSED ? !memcpy(out, (uint32_t[]){12, 8192, 0}, 12) : -1)
"""


@pytest.fixture(scope="module")
def fs_sys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mac")
    (folder / "sys").mkdir()
    for header in ("libproc.h", "sys/attr.h", "sys/mount.h"):
        (folder / header).touch()
    (folder / "macos.h").write_text(MACOS)
    extra = ["-O0", "-w", "-D_GNU_SOURCE", "-I", folder, "-include", folder / "macos.h"]
    subprocess.run(["cc", *native.arguments("fs-sys", "darwin"), *extra, "-o", folder / "fs-sys"], check=True)
    return lambda *words: subprocess.run(
        [folder / "fs-sys", *words], capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize(
    ("error", "cause"), [(1, "Operation not permitted"), (13, "Permission denied"), (28, "No space left")]
)
def test_a_failed_flush_names_its_own_cause_and_eperm_names_full_disk_access(fs_sys, error, cause):
    message = fs_sys("flush", str(error)).stderr
    assert cause in message and message.count("\n") == 1
    assert ("Full Disk Access" in message) == (error == 1)


def test_used_space_is_the_volumes_own_and_not_total_less_free(fs_sys):
    assert json.loads(fs_sys("volume", "/V").stdout)["used_bytes"] == 8192
