/* Apple File System Reference, "B-Trees" and "Object Maps". */
#include "scan/apfs_tree.h"

#include "scan/cipher.h"

#include <inttypes.h>
#include <stdio.h>

/* btree_node_phys_t, and the btree_info_t that ends a root. */
enum { NODE_FLAGS = 32, NODE_LEVEL = 34, NODE_KEYS = 36, TABLE_START = 40, TABLE_SIZE = 42, NODE_DATA = 56 };
enum { INFO_SIZE = 40, INFO_RECORDS = 24 };
enum { HAS_FIXED_SIZES = 4, HIGHEST_LEVEL = 32 };

/* omap_phys_t, omap_key_t and omap_val_t. */
enum { MAP_TREE = 48, MAP_KEY_SIZE = 16, MAP_VALUE_SIZE = 16, MAPPING_DELETED = 1, MAPPING_ENCRYPTED = 4 };

/* A pointer in the node `node` to the object `id`. */
struct child {
    uint32_t node;
    bool is_encrypted;
    uint64_t id;
};

typedef ARRAY(struct child) child_list;

struct descent {
    const struct apfs_checkpoint *checkpoint;
    struct volume *volume;
    const apfs_map *map; /* NULL for a physical tree, whose pointers are addresses */
    enum apfs_type type;
    apfs_visitor *visit;
    void *context;
    child_list current;  /* the nodes of this level, in key order */
    child_list below;    /* those of the next, as they are found */
    uint32_t first_node; /* the volume's number for the first of `current` */
    bool at_root;
    unsigned level;
    uint64_t last_offset;
    uint64_t records_due;
};

static void take_records(struct descent *descent, uint32_t node, struct bytes block) {
    size_t end = block.size - (descent->at_root ? INFO_SIZE : 0);
    struct bytes data = bytes_part(block, NODE_DATA, end - NODE_DATA);
    struct bytes table = bytes_part(data, le16(block, TABLE_START), le16(block, TABLE_SIZE));
    struct bytes area = bytes_from(data, le16(block, TABLE_START) + table.size);
    bool fixed = le16(block, NODE_FLAGS) & HAS_FIXED_SIZES;
    size_t count = le32(block, NODE_KEYS);
    /* Keys are placed from the start of the area, and values from its end. */
    for (size_t i = 0; i < count; i++) {
        size_t key_size = fixed ? MAP_KEY_SIZE : le16(table, 8 * i + 2);
        size_t value_size = !fixed ? le16(table, 8 * i + 6) : descent->level ? 8 : MAP_VALUE_SIZE;
        struct bytes key = bytes_part(area, le16(table, fixed ? 4 * i : 8 * i), key_size);
        size_t from_end = le16(table, fixed ? 4 * i + 2 : 8 * i + 4);
        struct bytes value = bytes_part(area, area.size - from_end, value_size);
        if (descent->level) {
            *ARRAY_ADD(&descent->below) = (struct child){node, .id = le64(value, 0)};
        } else {
            descent->records_due--;
            descent->visit(descent->context, node, key, value);
        }
    }
}

/* Levels fall by one and no level holds a block twice, so a damaged tree cannot make the descent loop. */
static void take_node(void *context, const struct piece *piece, struct bytes block) {
    struct descent *descent = context;
    if (descent->current.at[piece->tag].is_encrypted && descent->checkpoint->key) {
        static unsigned char plain[APFS_LARGEST_BLOCK];
        block.data = memcpy(plain, block.data, block.size);
        cipher_decrypt(descent->checkpoint->key, piece->offset / CIPHER_SECTOR, plain, block.size);
    }
    apfs_object_check(descent->checkpoint, block, piece->offset, descent->current.at[piece->tag].id,
                      descent->at_root ? APFS_TREE_ROOT : APFS_TREE_NODE);
    if (descent->at_root) {
        descent->level = le16(block, NODE_LEVEL);
        descent->records_due = le64(block, block.size - INFO_SIZE + INFO_RECORDS);
    }
    if (le32(block, APFS_SUBTYPE) != descent->type || le16(block, NODE_LEVEL) != descent->level ||
        descent->level > HIGHEST_LEVEL || piece->offset == descent->last_offset) {
        damage_found("block %" PRIu64 " is out of place in its tree", piece->offset / piece->size);
    }
    descent->last_offset = piece->offset;
    take_records(descent, descent->first_node + piece->tag, block);
}

static void read_level(struct descent *descent) {
    struct reader *reader = descent->checkpoint->reader;
    uint32_t size = descent->checkpoint->block_size;
    piece_list pieces = {0};
    descent->first_node = (uint32_t)descent->volume->nodes.count;
    for (uint32_t i = 0; i < descent->current.count; i++) {
        struct child child = descent->current.at[i];
        struct apfs_mapping place = {.address = child.id};
        if (descent->map) {
            place = *apfs_map_find(descent->map, child.id);
            descent->current.at[i].is_encrypted = place.flags & MAPPING_ENCRYPTED;
        }
        uint64_t offset = reader_offset(reader, place.address, size);
        struct node node = {offset, size, child.node, place.node, .rank = descent->first_node + i};
        volume_add_node(descent->volume, node);
        *ARRAY_ADD(&pieces) = (struct piece){offset, size, i};
    }
    static const char *const names[] = {[APFS_OBJECT_MAP] = "object map",
                                        [APFS_FILE_TREE] = "file-system tree",
                                        [APFS_SNAPSHOT_TREE] = "list of snapshots"};
    char what[64];
    snprintf(what, sizeof what, "the %s of the %s", descent->at_root || descent->level ? "index" : "leaves",
             names[descent->type]);
    descent->last_offset = UINT64_MAX;
    reader_sweep(reader, what, &pieces, take_node, descent);
    free(pieces.at);
}

static void descend(struct descent descent, uint64_t root) {
    *ARRAY_ADD(&descent.below) = (struct child){NO_NODE, .id = root};
    for (descent.at_root = true; descent.below.count; descent.at_root = false, descent.level--) {
        VOLUME_ORDER(descent.volume, &descent.below);
        descent.current = descent.below;
        descent.below = (child_list){0};
        read_level(&descent);
        free(descent.current.at);
    }
    if (descent.records_due) {
        damage_found("tree %" PRIu64 " does not hold as many records as its root says", root);
    }
}

void apfs_tree_read(const struct apfs_checkpoint *checkpoint, struct volume *volume, const apfs_map *map,
                    enum apfs_type type, uint64_t root, apfs_visitor *visit, void *context) {
    descend((struct descent){checkpoint, volume, map, type, visit, .context = context}, root);
}

struct map_reading {
    apfs_map map;
    uint64_t transaction;
};

/* Versions come oldest first. Those that only snapshots use are dropped, unless they end a leaf. */
static void take_mapping(void *context, uint32_t node, struct bytes key, struct bytes value) {
    struct map_reading *reading = context;
    if (le64(key, 8) > reading->transaction) {
        return;
    }
    struct apfs_mapping mapping = {node, le32(value, 0), le64(key, 0), le64(value, 8)};
    struct apfs_mapping *last = reading->map.count ? &reading->map.at[reading->map.count - 1] : NULL;
    *(last && last->node == node && last->id == mapping.id ? last : ARRAY_ADD(&reading->map)) = mapping;
}

apfs_map apfs_map_read(const struct apfs_checkpoint *checkpoint, struct volume *volume, uint64_t address) {
    uint64_t root = le64(apfs_object_read(checkpoint, address, address, APFS_OBJECT_MAP), MAP_TREE);
    struct map_reading reading = {.transaction = checkpoint->transaction};
    apfs_tree_read(checkpoint, volume, NULL, APFS_OBJECT_MAP, root, take_mapping, &reading);

    apfs_map map = reading.map;
    VOLUME_ORDER(volume, &map);
    size_t kept = 0;
    for (size_t i = 0; i < map.count; i++) {
        if (i + 1 < map.count && map.at[i + 1].id < map.at[i].id) {
            damage_found("its object map is out of order");
        }
        if (i + 1 == map.count || map.at[i + 1].id != map.at[i].id) {
            map.at[kept++] = map.at[i];
        }
    }
    map.count = kept;
    return map;
}

const struct apfs_mapping *apfs_map_find(const apfs_map *map, uint64_t id) {
    size_t index;
    ARRAY_SEARCH(map, id, id, index);
    if (index == map->count || map->at[index].id != id || map->at[index].flags & MAPPING_DELETED) {
        damage_found("object %" PRIu64 " is missing from its object map", id);
    }
    return &map->at[index];
}
