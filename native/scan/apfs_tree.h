/* APFS's B-trees, read one level to a sweep, and the object map, which gives the addresses of their nodes. */
#pragma once

#include "scan/apfs_object.h"
#include "scan/volume.h"

/** Where one version of an object is. `node` is the leaf of the map that says so. */
struct apfs_mapping {
    uint32_t node;
    uint32_t flags;
    uint64_t id;
    uint64_t address;
};

typedef ARRAY(struct apfs_mapping) apfs_map;

/** Given each record of a leaf, in order. The leaves come in address order. */
typedef void apfs_visitor(void *context, uint32_t node, struct bytes key, struct bytes value);

/** Read the object map in block `address`, and add its nodes to `volume`. The caller frees the result. */
apfs_map apfs_map_read(const struct apfs_checkpoint *checkpoint, struct volume *volume, uint64_t address);

/** The current version of an object, which must exist. */
const struct apfs_mapping *apfs_map_find(const apfs_map *map, uint64_t id);

/** Read the tree whose root is the object `root`, and add its nodes to `volume`. `map` may be NULL. */
void apfs_tree_read(const struct apfs_checkpoint *checkpoint, struct volume *volume, const apfs_map *map,
                    enum apfs_type type, uint64_t root, apfs_visitor *visit, void *context);
