#include "lib/atime.h"

#include <errno.h>
#include <fcntl.h>

int atime_open(const char *path, int flags) {
    int fd = open(path, flags | O_NOATIME);
    return fd < 0 && errno == EPERM ? open(path, flags) : fd;
}
