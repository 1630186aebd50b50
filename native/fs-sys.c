/* fs-sys: the few system calls that the pipeline needs on a target and that no portable command offers. */
#include "lib/cli.h"
#include "lib/fail.h"
#include "lib/io.h"
#include "lib/json.h"
#include "lib/meter.h"
#include "lib/os.h"
#include "lib/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char USAGE[] =
    "Usage: fs-sys COMMAND PATH\n\n"
    "  idle    Spin two cores for 0.1 s, and print the share of them that was free. No PATH.\n"
    "  volume  Describe the volume that holds PATH.\n"
    "  usage   Add up the regular files at or under PATH.\n"
    "  flush   Write out the volume that holds PATH.\n"
    "  evict   Drop the regular files at or under PATH from the cache.\n"
    "  lock    Lock one or more files or folders in order, waiting if need be, until killed.\n"
    "  share   The same, with locks that other holders may share.\n"
    "  remove  Delete PATH and all under it. Follows no link, and stops at a mounted volume.";

/* nftw() passes no context to its callback. */
static struct {
    uint64_t files;
    uint64_t bytes;
    uint64_t allocated_bytes;
} total;

static void visit(const char *path, int (*visitor)(const char *, const struct stat *, int, struct FTW *)) {
    struct stat info;
    if (lstat(path, &info) != 0) {
        fail_errno("examine", path);
    }
    /* The BSDs' nftw() follows a link at the top, and macOS's refuses a file there. */
    if (!S_ISDIR(info.st_mode)) {
        visitor(path, &info, FTW_F, NULL);
    } else if (nftw(path, visitor, 64, FTW_PHYS | FTW_MOUNT | FTW_DEPTH) != 0) {
        fail_errno("walk", path);
    }
}

static void show_volume(char **operands) {
    const char *path = operands[0];
    struct os_volume volume = os_volume_of(path);
    json_text("type", volume.type);
    json_text("mount_point", volume.mount_point);
    json_text("device", volume.device);
    json_count("total_bytes", volume.total_bytes);
    json_count("used_bytes", volume.used_bytes);
    json_count("free_bytes", volume.free_bytes);
}

static int add_file(const char *path, const struct stat *info, int type, struct FTW *position) {
    (void)position;
    if (type == FTW_DNR) {
        fail("cannot read the folder %s", path);
    }
    if (type == FTW_F && S_ISREG(info->st_mode)) {
        total.files++;
        total.bytes += (uint64_t)info->st_size;
        total.allocated_bytes += (uint64_t)info->st_blocks * 512;
    }
    return 0;
}

static void show_usage(char **operands) {
    const char *path = operands[0];
    visit(path, add_file);
    json_count("files", total.files);
    json_count("bytes", total.bytes);
    json_count("allocated_bytes", total.allocated_bytes);
}

static void flush(char **operands) {
    const char *path = operands[0];
    struct meter start = meter_start();
    os_flush_volume(path);
    meter_report(meter_stop(start));
}

static int evict_file(const char *path, const struct stat *info, int type, struct FTW *position) {
    (void)position;
    if (type == FTW_F && S_ISREG(info->st_mode)) {
        int fd = io_open(path, O_RDONLY);
        os_evict(fd, path);
        io_close(fd, path);
        total.files++;
    }
    return 0;
}

static void evict(char **operands) {
    const char *path = operands[0];
    visit(path, evict_file);
    json_count("files", total.files);
}

static void hold(char **paths, int kind) {
    bool waiting = false;
    for (; *paths; paths++) {
        int fd = io_open(*paths, O_RDONLY);
        while (flock(fd, waiting ? kind : kind | LOCK_NB) != 0) {
            if (errno != EWOULDBLOCK) {
                fail_errno("lock", *paths);
            }
            json_flag("locked", false);
            json_end();
            waiting = true;
        }
    }
    json_flag("locked", true);
    json_end();
    for (;;) {
        pause();
    }
}

static void lock(char **operands) {
    hold(operands, LOCK_EX);
}

static void share(char **operands) {
    hold(operands, LOCK_SH);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *position) {
    (void)info;
    (void)position;
    if ((type == FTW_DP || type == FTW_DNR ? rmdir(path) : unlink(path)) != 0 && errno != ENOENT) {
        fail_errno("remove", path);
    }
    total.files++;
    return 0;
}

static void remove_tree(char **operands) {
    const char *path = operands[0];
    struct stat info;
    struct stat parent;
    if (lstat(path, &info) == 0) {
        char above[4096];
        snprintf(above, sizeof above, "%s/..", path);
        if (S_ISDIR(info.st_mode) && stat(above, &parent) == 0 && parent.st_dev != info.st_dev) {
            fail("cannot remove %s: a volume is mounted there", path);
        }
        visit(path, remove_entry);
    } else if (errno != ENOENT) {
        fail_errno("examine", path);
    }
    json_count("removed", total.files);
}

static void spin(void *deadline, unsigned index) {
    (void)index;
    while (os_now() < *(double *)deadline) {
    }
}

/* Two are enough for what we time, and a container is often allowed far fewer than it can see. */
static void show_idle(char **operands) {
    (void)operands;
    unsigned threads = threads_available() < 2 ? 1 : 2;
    struct meter start = meter_start();
    double deadline = os_now() + 0.1;
    threads_run(threads, spin, &deadline);
    struct meter spent = meter_stop(start);
    json_real("free_cpu", (spent.user_seconds + spent.system_seconds) / spent.seconds / threads);
}

int main(int argc, char **argv) {
    static const struct cli_command commands[] = {
        {"volume", 1, 1, show_volume}, {"usage", 1, 1, show_usage}, {"flush", 1, 1, flush},
        {"evict", 1, 1, evict},        {"lock", 1, INT_MAX, lock},  {"share", 1, INT_MAX, share},
        {"remove", 1, 1, remove_tree}, {"idle", 0, 0, show_idle},  {0},
    };
    const struct cli_option options[] = {{0}};
    cli_dispatch(cli_parse(argc, argv, USAGE, options, 1, argc), commands);
    json_end();
    return 0;
}
