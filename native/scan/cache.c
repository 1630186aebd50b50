#include "scan/cache.h"

/* The held nodes form a ring through one further link, which lies between the newest and the oldest. */
struct link {
    uint32_t older;
    uint32_t newer;
};

struct cache {
    const struct volume *volume;
    uint64_t limit;
    uint64_t bytes;
    uint32_t end;
    bool *held;
    struct link *links;
};

struct cache *cache_new(const struct volume *volume, uint64_t bytes) {
    struct cache *cache = must_calloc(1, sizeof *cache);
    *cache = (struct cache){.volume = volume, .limit = bytes, .end = (uint32_t)volume->nodes.count};
    cache->held = must_calloc(volume->nodes.count, sizeof *cache->held);
    cache->links = must_calloc(volume->nodes.count + 1, sizeof *cache->links);
    cache->links[cache->end] = (struct link){cache->end, cache->end};
    return cache;
}

static void drop(struct cache *cache, uint32_t node) {
    struct link link = cache->links[node];
    cache->links[link.older].newer = link.newer;
    cache->links[link.newer].older = link.older;
    cache->held[node] = false;
    cache->bytes -= cache->volume->nodes.at[node].size;
}

bool cache_use(struct cache *cache, uint32_t node) {
    bool was_held = cache->held[node];
    if (was_held) {
        drop(cache, node);
    }
    struct link *end = &cache->links[cache->end];
    cache->links[node] = (struct link){.older = end->older, .newer = cache->end};
    cache->links[end->older].newer = node;
    end->older = node;
    cache->held[node] = true;
    cache->bytes += cache->volume->nodes.at[node].size;
    while (cache->limit && cache->bytes > cache->limit && end->newer != node) {
        drop(cache, end->newer);
    }
    return was_held;
}

void cache_free(struct cache *cache) {
    free(cache->held);
    free(cache->links);
    free(cache);
}
