/* An APFS container and its volumes, as of the latest checkpoint. */
#pragma once

#include "scan/apfs_object.h"
#include "scan/volume.h"

#define APFS_MOST_VOLUMES 100

struct apfs_container {
    struct apfs_checkpoint checkpoint;
    const char *refusal; /* why none of its volumes can be found */
    unsigned char superblock[APFS_SMALLEST_BLOCK];
    size_t volume_count;
    struct {
        uint64_t id;
        uint64_t address;
    } volumes[APFS_MOST_VOLUMES];
};

/** Find the latest checkpoint, and the volumes that it has, or give its `refusal`. */
struct apfs_container apfs_open(struct reader *reader);

/** Read one volume as it is now, without entering its snapshots, or give its `refusal`. */
struct volume *apfs_read(const struct apfs_container *container, size_t index,
                         const struct volume_options *options);
