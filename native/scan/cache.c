#include "scan/cache.h"

struct cache cache_new(const struct volume *volume, uint64_t capacity) {
    struct cache cache = {volume->nodes.at, .holds = must_calloc(volume->nodes.count, sizeof *cache.holds)};
    uint64_t needed = 0;
    for (size_t i = 0; i < volume->nodes.count; i++) {
        needed += volume->nodes.at[i].size;
    }
    if (capacity && capacity < needed) {
        cache.room = (int64_t)capacity;
        cache.ring = must_calloc(volume->nodes.count, sizeof *cache.ring);
    }
    return cache;
}

static void drop(struct cache *cache, uint32_t node) {
    struct neighbours own = cache->ring[node];
    cache->ring[own.older].newer = own.newer;
    cache->ring[own.newer].older = own.older;
    cache->room += cache->nodes[node].size;
    cache->holds[node] = false;
}

void cache_use(struct cache *cache, uint32_t node) {
    if (cache->ring && cache->holds[node]) {
        drop(cache, node);
    }
    cache->holds[node] = true;
    if (cache->ring) {
        uint32_t newest = cache->ring[NO_NODE].older;
        cache->ring[node] = (struct neighbours){.older = newest, .newer = NO_NODE};
        cache->ring[newest].newer = cache->ring[NO_NODE].older = node;
        for (cache->room -= cache->nodes[node].size; cache->room < 0;) {
            drop(cache, cache->ring[NO_NODE].newer);
        }
    }
}

void cache_free(struct cache *cache) {
    free(cache->holds);
    free(cache->ring);
}
