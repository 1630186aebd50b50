/* Only the user's namespace is read. The system's is closed to all but root, and UFS keeps its ACLs there. */
#include "zsize/xattr.h"

#include <string.h>
#include <sys/acl.h>
#include <sys/extattr.h>

ssize_t xattr_list(const char *path, char names[static XATTR_LIST_MOST]) {
    ssize_t length = extattr_list_file(path, EXTATTR_NAMESPACE_USER, names, XATTR_LIST_MOST);
    /* Each name follows a byte with its length. */
    for (ssize_t at = 0; at < length;) {
        unsigned char size = (unsigned char)names[at];
        if (at + size >= length) {
            return at;
        }
        memmove(names + at, names + at + 1, size);
        names[at + size] = '\0';
        at += size + 1;
    }
    return length;
}

ssize_t xattr_get(const char *path, const char *name, void *value, size_t capacity) {
    return extattr_get_file(path, EXTATTR_NAMESPACE_USER, name, value, capacity);
}

unsigned xattr_acl_entries(const char *path) {
    acl_t acl = acl_get_file(path, ACL_TYPE_NFS4);
    if (!acl && !(acl = acl_get_file(path, ACL_TYPE_ACCESS))) {
        return 0;
    }
    unsigned count = 0;
    int trivial = 0;
    acl_is_trivial_np(acl, &trivial);
    for (acl_entry_t entry; acl_get_entry(acl, count ? ACL_NEXT_ENTRY : ACL_FIRST_ENTRY, &entry) == 1;) {
        count++;
    }
    acl_free(acl);
    return trivial || count < 3 ? 0 : count - 3;
}
