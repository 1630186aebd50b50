/* A volume in memory, in the same form for APFS and HFS+: its names and inodes, and where each is stored. */
#pragma once

#include "scan/array.h"
#include "scan/bytes.h"

/** Both file systems give the root folder this number. */
#define VOLUME_ROOT 2

/** Nodes are numbered from 1, so that a zeroed field names none. */
#define NO_NODE 0

/** A node of a B-tree, and the nodes that a driver reads to find it. */
struct node {
    uint64_t offset;
    uint32_t size;
    uint32_t parent;
    uint32_t map_leaf; /* the leaf of APFS's object map that holds its address */
    uint32_t rest;     /* where it goes on, if it straddles two extents of an HFS+ file */
    uint32_t rank;     /* rises with the keys, among the nodes of one level; below the number of nodes */
};

/** A name in a folder. */
struct entry {
    uint32_t node;
    bool is_private; /* macOS does not show it: one of the file system's own, or a link to nothing */
    uint64_t folder;
    uint64_t inode;
    size_t name; /* where it starts in `names` */
};

enum inode_type { INODE_FILE, INODE_FOLDER, INODE_SYMLINK, INODE_OTHER };

struct inode {
    uint32_t node;
    uint32_t size_node;  /* what holds its size, if an extended attribute does */
    uint32_t extra_node; /* its thread record on HFS+; on APFS the record of its data stream */
    uint32_t children;
    uint64_t number;
    uint64_t size;
    uint64_t used;         /* the bytes of its blocks, as du counts them */
    int64_t modified : 48; /* in seconds since 1970 */
    uint64_t type : 8;
    uint64_t is_compressed : 1;
    uint64_t is_linked : 1; /* it may have several names */
};

struct snapshot {
    int64_t created; /* in seconds since 1970 */
    char name[256];
};

/** How much of a volume to read. */
struct volume_options {
    bool only_identity; /* stop when it is known whether the volume can be read */
    bool with_snapshots;
    const char *passphrase; /* may be NULL */
};

struct volume {
    const char *filesystem;
    const char *refusal; /* why it was not read, and what to do about it */
    char name[1024];
    char written_by[33]; /* how the last driver that wrote it signed */
    bool is_encrypted;
    bool is_locked; /* it was refused for want of the right passphrase */
    bool is_time_machine;
    bool case_sensitive;
    bool lists_backwards_on_linux;
    bool looks_up_compressed; /* its driver finds a compressed file by number, to learn its size */
    bool has_folder_links;
    uint64_t snapshots;
    ARRAY(struct snapshot) snapshot_list;
    ARRAY(struct node) nodes;
    ARRAY(struct entry) entries; /* by folder, and within one in the order of its keys */
    ARRAY(struct inode) inodes;  /* by number */
    ARRAY(char) names;
    ARRAY(size_t) buckets; /* for each value of `number >> bucket_shift`, where its inodes start */
    unsigned bucket_shift;
};

/** An empty volume. */
struct volume *volume_new(const char *filesystem);

/** Add a node, and return its number. */
uint32_t volume_add_node(struct volume *volume, struct node node);

/** Keep a name, and return where it starts in `names`. */
size_t volume_add_name(struct volume *volume, struct bytes name);

/** Put an array of records that were read in address order into key order. Each starts with its `node`. */
#define VOLUME_ORDER(volume, array)                                                                          \
    ((array)->at = volume_ordered(volume, (array)->at, (array)->count, sizeof *(array)->at),                 \
     (array)->room = (array)->count)
void *volume_ordered(const struct volume *volume, void *records, size_t count, size_t size);

/** Make sure that the entries and the inodes are in order, and index the inodes, as searching them needs. */
void volume_index(struct volume *volume);

/** The inode with this number, or NULL. */
struct inode *volume_inode(const struct volume *volume, uint64_t number);

/** The entries of a folder: from `first` up to `end`. */
struct entry_range {
    size_t first;
    size_t end;
};
struct entry_range volume_entries(const struct volume *volume, uint64_t folder);

/** The type that a POSIX mode gives. */
enum inode_type volume_type_of(uint16_t mode);

void volume_free(struct volume *volume);
