/* The header that every APFS object has (Apple File System Reference, "Objects"). */
#pragma once

#include "scan/reader.h"

enum apfs_type {
    APFS_CONTAINER = 1,
    APFS_TREE_ROOT = 2,
    APFS_TREE_NODE = 3,
    APFS_OBJECT_MAP = 11,
    APFS_CHECKPOINT_MAP = 12,
    APFS_VOLUME = 13,
    APFS_FILE_TREE = 14,
    APFS_SNAPSHOT_TREE = 16,
};

enum { APFS_SMALLEST_BLOCK = 4096, APFS_LARGEST_BLOCK = 65536 };

/** Offsets in the header. */
enum { APFS_ID = 8, APFS_TRANSACTION = 16, APFS_TYPE = 24, APFS_SUBTYPE = 28 };

/** A container as of one transaction. */
struct apfs_checkpoint {
    struct reader *reader;
    uint32_t block_size;
    uint64_t transaction;
    const unsigned char *key; /* of the volume that is being read, if it is encrypted */
};

/** A stored time, in whole seconds since 1970. */
static inline int64_t apfs_seconds(struct bytes record, size_t offset) {
    const int64_t second = 1000000000, nanoseconds = (int64_t)le64(record, offset);
    return nanoseconds / second - (nanoseconds % second < 0);
}

/** Whether a block's Fletcher checksum is right. */
bool apfs_object_is_intact(struct bytes block);

/** Make sure that the block at `offset` is intact, is the object `id` of this type, and is not too new. */
void apfs_object_check(const struct apfs_checkpoint *checkpoint, struct bytes block, uint64_t offset,
                       uint64_t id, enum apfs_type type);

/** Read and check the object in block `address`. Its bytes hold until the next read. */
struct bytes apfs_object_read(const struct apfs_checkpoint *checkpoint, uint64_t address, uint64_t id,
                              enum apfs_type type);
