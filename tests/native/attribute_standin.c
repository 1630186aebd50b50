/* macOS's side of decmpfs/attribute.h, for one file. Each attribute is saved under its name in the working
 * folder. Setting the flag needs the decmpfs attribute, and makes the file read as the file `decoded`; with
 * no such file the flag is dropped silently, as the kernel drops it. */
#include "decmpfs/attribute.h"
#include "decmpfs/format.h"
#include "lib/io.h"
#include "lib/whole.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char set_names[128];
static size_t set_length;
static bool flag;

bool attribute_set(int fd, const char *name, const void *value, size_t bytes) {
    (void)fd;
    if (flag || access("full", F_OK) == 0) {
        errno = flag ? EPERM : ENOSPC;
        return false;
    }
    io_close(whole_create(name, value, bytes), name);
    set_length += strlen(strcpy(set_names + set_length, name)) + 1;
    return true;
}

int64_t attribute_get(int fd, const char *name, void *value, size_t capacity) {
    (void)fd;
    struct whole saved = whole_load(name);
    if (value && saved.size <= capacity) {
        memcpy(value, saved.data, saved.size);
    }
    free(saved.data);
    return (int64_t)saved.size;
}

int64_t attribute_list(int fd, char *names, size_t capacity) {
    (void)fd, (void)capacity;
    memcpy(names, set_names, set_length);
    return (int64_t)set_length;
}

const char *attribute_cannot_compress(const char *folder) {
    (void)folder;
    return NULL;
}

bool attribute_mark_compressed(int fd) {
    flag = access(DECMPFS_ATTRIBUTE, F_OK) == 0 && access("decoded", F_OK) == 0;
    if (flag) {
        struct whole decoded = whole_load("decoded");
        io_write(fd, decoded.data, decoded.size, "decoded");
        free(decoded.data);
    }
    return true;
}

bool attribute_is_compressed(int fd) {
    (void)fd;
    return flag;
}
