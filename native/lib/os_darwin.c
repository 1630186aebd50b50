#include "lib/os.h"

#include "lib/fail.h"
#include "lib/mapping.h"
#include "lib/statfs.h"

#include <errno.h>
#include <fcntl.h>
#include <libproc.h>
#include <sys/attr.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

double os_now(void) {
    return (double)clock_gettime_nsec_np(CLOCK_UPTIME_RAW) / 1e9;
}

int64_t os_bytes_read(void) {
    struct rusage_info_v2 usage;
    if (proc_pid_rusage(getpid(), RUSAGE_INFO_V2, (rusage_info_t *)&usage) != 0) {
        return -1;
    }
    return (int64_t)usage.ri_diskio_bytesread;
}

/* fsync() stops at the drive's cache. It is all that a network volume offers. */
void os_flush_file(int fd, const char *path) {
    if (fcntl(fd, F_FULLFSYNC) == 0) {
        return;
    }
    if ((errno != ENOTSUP && errno != ENOTTY && errno != EINVAL) || fsync(fd) != 0) {
        fail_errno("flush", path);
    }
}

void os_flush_volume(const char *path) {
    /* It returns the error, and leaves errno as it was. */
    errno = sync_volume_np(path, SYNC_VOLUME_FULLSYNC | SYNC_VOLUME_WAIT);
    if (errno) {
        fail_errno("flush", path);
    }
}

/* F_NOCACHE evicts nothing. A resource fork is another vnode, so a compressed file's data stays cached. */
void os_evict(int fd, const char *path) {
    if (fsync(fd) != 0) {
        fail_errno("evict", path);
    }
    mapping_invalidate(fd, PROT_NONE, path);
}

/* Total less free overstates a volume's use: its container shares that space, and its host may cap it. */
struct os_volume os_volume_of(const char *path) {
    struct os_volume volume = statfs_volume_of(path);
    struct attrlist used = {.bitmapcount = ATTR_BIT_MAP_COUNT, .volattr = ATTR_VOL_INFO | ATTR_VOL_SPACEUSED};
    struct __attribute__((packed)) {
        uint32_t length;
        uint64_t used_bytes;
    } reply;
    /* Where a file system lacks the attribute, statfs() has the only figure. */
    int status = getattrlist(volume.mount_point, &used, &reply, sizeof reply, 0);
    if (status == 0 && reply.length == sizeof reply) {
        volume.used_bytes = reply.used_bytes;
    }
    return volume;
}
