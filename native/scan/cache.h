/* Which nodes a driver still holds in memory, if it drops the one that it used longest ago. */
#pragma once

#include "scan/volume.h"

struct cache;

/** A cache of `bytes` for the nodes of `volume`, which must outlive it. With 0 it forgets nothing. */
struct cache *cache_new(const struct volume *volume, uint64_t bytes);

/** Use a node, and say whether it was held already. It is held afterwards. */
bool cache_use(struct cache *cache, uint32_t node);

/** Free the cache. */
void cache_free(struct cache *cache);
