/*
 * There is no O_NOATIME. Setting a time moves ctime, which makes backups copy the file again, so it is done
 * only where a notice would be lost. mtime is never set, so a delivery meanwhile keeps its own.
 */
#include "lib/atime.h"

#include "lib/fail.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct unread {
    int fd;
    struct timespec accessed;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct unread *boxes;
static size_t box_count;

static void put_times_back(void) {
    for (size_t i = 0; i < box_count; i++) {
        futimens(boxes[i].fd, (struct timespec[]){boxes[i].accessed, {.tv_nsec = UTIME_OMIT}});
    }
}

static void remember(int fd, struct timespec accessed) {
    pthread_mutex_lock(&lock);
    boxes = must_realloc(boxes, box_count + 1, sizeof *boxes);
    boxes[box_count++] = (struct unread){fcntl(fd, F_DUPFD_CLOEXEC, 0), accessed};
    if (box_count == 1) {
        atexit(put_times_back);
    }
    pthread_mutex_unlock(&lock);
}

static bool is_later(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static bool is_mbox(int fd) {
    char head[5];
    return pread(fd, head, sizeof head, 0) == sizeof head && memcmp(head, "From ", sizeof head) == 0;
}

int atime_open(const char *path, int flags) {
    int fd = open(path, flags);
    struct stat before, after;
    /* The last test fails on a volume that keeps no access times, where there is nothing to put back. */
    if (fd >= 0 && fstat(fd, &before) == 0 && !is_later(before.st_atim, before.st_mtim) && is_mbox(fd) &&
        fstat(fd, &after) == 0 && is_later(after.st_atim, before.st_atim)) {
        remember(fd, before.st_atim);
    }
    return fd;
}
