#include "zsize/xattr.h"

#include <stdint.h>
#include <sys/acl.h>

/* From <sys/xattr.h>, which cross-compilers lack. With no options, they hide a compressed file's own. */
ssize_t getxattr(const char *path, const char *name, void *value, size_t size, uint32_t position,
                 int options);
ssize_t listxattr(const char *path, char *names, size_t size, int options);

ssize_t xattr_list(const char *path, char names[static XATTR_LIST_MOST]) {
    return listxattr(path, names, XATTR_LIST_MOST, 0);
}

ssize_t xattr_get(const char *path, const char *name, void *value, size_t capacity) {
    return getxattr(path, name, value, capacity, 0, 0);
}

unsigned xattr_acl_entries(const char *path) {
    acl_t acl = acl_get_file(path, ACL_TYPE_EXTENDED);
    if (!acl) {
        return 0;
    }
    unsigned count = 0;
    for (acl_entry_t entry; acl_get_entry(acl, count ? ACL_NEXT_ENTRY : ACL_FIRST_ENTRY, &entry) == 0;) {
        count++;
    }
    acl_free(acl);
    return count;
}
