/* A driver's cache of a volume's nodes. When it is full, it drops the one that was used longest ago. */
#pragma once

#include "scan/volume.h"

struct cache {
    const struct node *nodes;
    bool *holds;  /* for each node */
    int64_t room; /* in bytes */
    struct neighbours {
        uint32_t older;
        uint32_t newer;
    } *ring; /* for each node, with NO_NODE between the newest and the oldest; NULL if all nodes fit */
};

/** An empty cache of `capacity` bytes, or without a limit if that is 0. */
struct cache cache_new(const struct volume *volume, uint64_t capacity);

/** Make a node the newest in the cache. */
void cache_use(struct cache *cache, uint32_t node);

void cache_free(struct cache *cache);
