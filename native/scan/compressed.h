/* The listed size of a compressed file, which stands at the start of its attribute com.apple.decmpfs. */
#pragma once

#include "scan/reader.h"
#include "scan/volume.h"

/** The flag of a compressed file: UF_COMPRESSED. */
#define COMPRESSED_FLAG 0x20

/** How much of the attribute is needed. */
#define COMPRESSED_HEADER 16

/** A file's attribute. A long one has blocks of its own, and its header is not in the tree. */
struct compressed {
    uint32_t node; /* what holds the header */
    bool is_outside;
    uint64_t inode;
    uint64_t place; /* if it is outside: its stream on APFS, and its offset on HFS+ */
    uint64_t sector; /* if it is outside and encrypted: the number that its first sector is encrypted with */
    unsigned char header[COMPRESSED_HEADER];
};

typedef ARRAY(struct compressed) compressed_list;

/** An attribute whose `content` is in the leaf `node`. */
struct compressed compressed_inside(uint32_t node, uint64_t inode, struct bytes content);

/** Whether the file has the flag. Without it, the attribute means nothing. */
bool compressed_applies(const struct volume *volume, const struct compressed *attribute);

/**
 * Set the files' sizes. Headers outside the tree are read in one sweep, each from the start of its node, and
 * are decrypted if there is a `key`.
 */
void compressed_set_sizes(struct reader *reader, struct volume *volume, compressed_list *attributes,
                          const unsigned char *key);
