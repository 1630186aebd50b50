#include "zsize/xattr.h"

#include <sys/xattr.h>

ssize_t xattr_list(const char *path, char names[static XATTR_LIST_MOST]) {
    /* The kernel allocates as much as it is offered, and most files have nothing to list. */
    ssize_t length = listxattr(path, NULL, 0);
    return length > 0 ? listxattr(path, names, XATTR_LIST_MOST) : length;
}

ssize_t xattr_get(const char *path, const char *name, void *value, size_t capacity) {
    return getxattr(path, name, value, capacity);
}

unsigned xattr_acl_entries(const char *path) {
    (void)path;
    return 0;
}
