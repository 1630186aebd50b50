/* Reading a file's or folder's extended attributes and ACL. Symbolic links are followed. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/** Linux's limit for a list of names. */
enum { XATTR_LIST_MOST = 65536 };

/** Put the names in `names`, each ending with a zero, and return their length; -1 if there is no list. */
ssize_t xattr_list(const char *path, char names[static XATTR_LIST_MOST]);

/** Read a value and return its length, or -1. With no `value`, only the length is found. */
ssize_t xattr_get(const char *path, const char *name, void *value, size_t capacity);

/** How many entries an ACL has beyond the mode's three. 0 on Linux, where an ACL is an attribute. */
unsigned xattr_acl_entries(const char *path);
