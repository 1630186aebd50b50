/* How ZFS turns a block, and what a codec made of it, into allocated space. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/** The sector sizes that ZFS allows are 2^9 to 2^16. A pool is one ashift, layout and special device. */
enum { ASHIFT_LEAST = 9, ASHIFT_MOST = 16, POOLS_MOST = 256 };

/** The releases at which the rules changed, oldest first. */
enum era {
    ERA_FUSE, /* zfs-fuse, pool version 23: nothing embedded, lzjb for metadata */
    ERA_2_0,  /* OpenZFS up to 2.1 */
    ERA_2_2,  /* zstd gives up early on large blocks */
    ERA_2_3,  /* the room given to a codec is a whole number of sectors */
};

/** What the rules need to know of a pool. */
struct pool {
    enum era era;
    bool embeds; /* tiny blocks live in their block pointer */
    bool encrypted;
    unsigned ashift;
    unsigned parity; /* 0 for a single disk or a mirror */
    unsigned disks;  /* of a RAIDZ group, or of a dRAID's stripe */
    bool draid;
    bool special;          /* a device of the same ashift, and no RAIDZ, takes the metadata */
    uint32_t small_blocks; /* and data blocks that are stored in at most this */
};

/** What a codec made of a block. */
struct packed {
    uint32_t size;   /* with the header that ZFS adds */
    uint32_t room;   /* the least output buffer in which ZFS's encoder finishes */
    bool spare_room; /* zle, whose buffer is never cut to whole sectors */
};

/** A block that no codec was run on, or that the codec gave up on. */
#define PACKED_NOT ((struct packed){.room = UINT32_MAX})

/** Space, in the ways that ZFS counts it. */
struct space {
    uint64_t logical; /* the numerator of `compressratio` */
    uint64_t stored;  /* its denominator */
    uint64_t used;    /* as `used` and du count: on RAIDZ, less the parity of a 128 KiB block */
    uint64_t special; /* the part of `used` that is on the special device */
};

/** The size of each block of a file of `length` bytes. */
uint32_t rules_block_size(uint64_t length, uint32_t recordsize);

/** The most that a codec's output may take of a block: it must save an eighth. */
uint32_t rules_room(uint32_t block_size);

/** The space of one copy of a block that is not a hole. */
struct space rules_place(const struct pool *pool, uint32_t block_size, struct packed packed);

/** The same for metadata, all of which goes to a special device. */
struct space rules_place_metadata(const struct pool *pool, uint32_t block_size, struct packed packed);

/** Bytes taken on the data disks, parity and padding included, for each byte of `used` that is on them. */
double rules_raw_per_used(const struct pool *pool);

/** Add `part` to `total`. */
void space_add(struct space *total, struct space part);

/** `space` times `factor`. */
struct space space_scaled(struct space space, double factor);
