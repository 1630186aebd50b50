/* The facts come from OpenZFS: zio.c, zio_compress.c, vdev_raidz.c, vdev_draid.c, vdev.c and spa_misc.c. */
#include "zsize/rules.h"

enum { UNIT = 512, EMBEDDED_MOST = 112, RAIDZ_REFERENCE_BLOCK = 128 * 1024 };

static uint64_t round_up(uint64_t value, uint64_t step) {
    return (value + step - 1) / step * step;
}

uint32_t rules_block_size(uint64_t length, uint32_t recordsize) {
    return length < recordsize ? (uint32_t)round_up(length, UNIT) : recordsize;
}

uint32_t rules_room(uint32_t block_size) {
    return block_size - block_size / 8;
}

/* The least that any of the pool's devices can allocate: a sector, or the data of a dRAID's stripe. */
static uint32_t least_allocation(const struct pool *pool) {
    return (pool->draid && !pool->special ? pool->disks - pool->parity : 1) << pool->ashift;
}

static uint32_t room_in(const struct pool *pool, uint32_t block_size, bool spare_room) {
    uint32_t room = rules_room(block_size);
    if (pool->era == ERA_FUSE) {
        return room / UNIT * UNIT;
    }
    if (pool->era < ERA_2_3 || spare_room) {
        return room;
    }
    room -= room % least_allocation(pool);
    return room ? room : EMBEDDED_MOST;
}

/* RAIDZ adds parity to each row, then pads so that no gap is too small to use. dRAID fills each row. */
static uint64_t raw_bytes(const struct pool *pool, uint64_t bytes) {
    uint64_t sectors = ((bytes - 1) >> pool->ashift) + 1;
    if (pool->parity) {
        uint64_t rows = (sectors - 1) / (pool->disks - pool->parity) + 1;
        uint64_t raidz = round_up(sectors + rows * pool->parity, pool->parity + 1);
        sectors = pool->draid ? rows * pool->disks : raidz;
    }
    return sectors << pool->ashift;
}

/* What `used` is charged for 512 raw bytes. ZFS truncates it to a whole number. */
static uint64_t charge_per_unit(const struct pool *pool) {
    return RAIDZ_REFERENCE_BLOCK / (raw_bytes(pool, RAIDZ_REFERENCE_BLOCK) / UNIT);
}

double rules_raw_per_used(const struct pool *pool) {
    return (double)UNIT / (double)charge_per_unit(pool);
}

static struct space place(const struct pool *pool, uint32_t block_size, struct packed packed,
                          uint32_t special_most) {
    struct space space = {.logical = block_size, .stored = block_size};
    if (packed.room <= room_in(pool, block_size, packed.spare_room)) {
        if (pool->embeds && packed.size <= EMBEDDED_MOST) {
            return (struct space){.logical = block_size};
        }
        uint64_t padded = round_up(packed.size, pool->era == ERA_FUSE ? UNIT : least_allocation(pool));
        space.stored = padded < block_size ? padded : block_size;
    }
    if (pool->special && space.stored <= special_most) {
        space.used = space.special = round_up(space.stored, 1u << pool->ashift);
        return space;
    }
    space.used = raw_bytes(pool, space.stored);
    if (pool->parity) {
        space.used = space.used / UNIT * charge_per_unit(pool);
    }
    return space;
}

struct space rules_place(const struct pool *pool, uint32_t block_size, struct packed packed) {
    return place(pool, block_size, packed, pool->small_blocks);
}

struct space rules_place_metadata(const struct pool *pool, uint32_t block_size, struct packed packed) {
    return place(pool, block_size, packed, UINT32_MAX);
}

void space_add(struct space *total, struct space part) {
    total->logical += part.logical;
    total->stored += part.stored;
    total->used += part.used;
    total->special += part.special;
}

struct space space_scaled(struct space space, double factor) {
    return (struct space){
        (uint64_t)(factor * (double)space.logical),
        (uint64_t)(factor * (double)space.stored),
        (uint64_t)(factor * (double)space.used),
        (uint64_t)(factor * (double)space.special),
    };
}
