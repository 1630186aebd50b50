/* The limits and layouts are those of OpenZFS's zpl_xattr.c, zfs_sa.c, sa_impl.h and nvpair.c. */
#include "zsize/attributes.h"

#include "zsize/xattr.h"

#include <string.h>

enum {
    VALUE_MOST = 32768,
    LIST_MOST = 65535,
    LIST_END = 8,
    PAIR_FIELDS = 20,
    BYTE_ARRAY = 10,
    ACL_ENTRY = 16,
    ACL_ENTRIES_MOST = 1024,
};

/* A name-value list in XDR, which is big-endian and pads to four bytes. */
struct list {
    uint32_t length;
    uint8_t bytes[LIST_MOST + ACL_ENTRIES_MOST * ACL_ENTRY];
};

static size_t padded(size_t length, size_t unit) {
    return (length + unit - 1) / unit * unit;
}

static uint8_t *reserve(struct list *list, size_t length) {
    uint8_t *at = memset(list->bytes + list->length, 0, padded(length, 4));
    list->length += (uint32_t)padded(length, 4);
    return at;
}

static void put_number(struct list *list, size_t number) {
    uint8_t *at = reserve(list, 4);
    for (unsigned i = 0; i < 4; i++) {
        at[i] = (uint8_t)(number >> (24 - 8 * i));
    }
}

/* False if the list cannot take it. */
static bool put_pair(struct list *list, const char *path, const char *name, size_t size) {
    size_t encoded = PAIR_FIELDS + padded(strlen(name), 4) + padded(size, 4);
    if (size > VALUE_MOST || list->length + encoded + LIST_END > LIST_MOST) {
        return false;
    }
    if (!list->length) {
        put_number(list, 0x01010000); /* XDR, from a little-endian machine */
        put_number(list, 0);          /* the version */
        put_number(list, 1);          /* names are unique */
    }
    put_number(list, encoded);
    put_number(list, padded(16 + strlen(name) + 1, 8) + padded(size, 8)); /* its size in memory */
    put_number(list, strlen(name));
    memcpy(reserve(list, strlen(name)), name, strlen(name));
    put_number(list, BYTE_ARRAY);
    put_number(list, size);
    xattr_get(path, name, reserve(list, size), size);
    return true;
}

/* An NFSv4 ACL lies beside the list whatever `xattr` is. Its entries differ in little but whom they name. */
static void put_acl(struct list *list, unsigned entries) {
    for (unsigned i = 0; i < entries && i < ACL_ENTRIES_MOST; i++) {
        put_number(list, 0x00000040);
        put_number(list, 0xbf011e00);
        put_number(list, (size_t)i << 16);
        put_number(list, 0);
    }
}

static bool has_prefix(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

void attributes_add(const char *path, bool xattr_dir, struct tree *tree, struct metadata *metadata) {
    static char names[XATTR_LIST_MOST];
    static const char *as_files[XATTR_LIST_MOST];
    static struct list list;
    size_t files = list.length = 0;
    ssize_t length = xattr_list(path, names);
    for (const char *name = names; name - names < length; name += strlen(name) + 1) {
        bool is_acl = has_prefix(name, "system.posix_acl_");
        /* The rest of that namespace is made up on request, as NFS does for every file. */
        ssize_t size = is_acl || !has_prefix(name, "system.") ? xattr_get(path, name, NULL, 0) : -1;
        if (size < 0) {
            continue;
        }
        *(is_acl ? &tree->acls : &tree->attributes) += 1;
        tree->attribute_bytes += (uint64_t)size;
        if (xattr_dir || !put_pair(&list, path, name, (size_t)size)) {
            tree_add_attribute(tree, path, name, (uint64_t)size);
            as_files[files++] = name;
        }
    }
    if (files) {
        metadata_add_hidden_folder(metadata, as_files, files);
        tree->attribute_folders++;
    }
    reserve(&list, list.length ? LIST_END : 0);
    unsigned entries = xattr_acl_entries(path);
    tree->acls += entries > 0;
    put_acl(&list, entries);
    if (list.length) {
        metadata_add_system_attributes(metadata, list.bytes, list.length);
    }
}
