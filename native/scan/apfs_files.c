/* Apple File System Reference, "File-System Objects", "Data Streams" and "Extended Fields". */
#include "scan/apfs_files.h"

#include "scan/cipher.h"
#include "scan/compressed.h"

#include <inttypes.h>

/* A key starts with a record's type, in four bits, and the number of its inode or stream. */
enum { TYPE_SHIFT = 60, KEY_HEADER = 8 };
enum { RECORD_INODE = 3, RECORD_ATTRIBUTE = 4, RECORD_STREAM = 6, RECORD_EXTENT = 8, RECORD_ENTRY = 9 };

/* j_inode_val_t. */
enum { MODIFIED = 24, CHILDREN = 56, BSD_FLAGS = 68, MODE = 80, FIELDS = 92 };
enum { FIELD_DATA_STREAM = 8, FIELD_SPARSE_BYTES = 13 };

/* A number from the record of `owner` in the leaf `node`. */
struct fact {
    uint32_t node;
    uint64_t owner;
    uint64_t value;
    uint64_t crypto_id; /* of an extent */
};

typedef ARRAY(struct fact) fact_list;

struct reading {
    struct volume *volume;
    bool hashed_names;
    compressed_list compressed;
    fact_list link_lengths;
    fact_list fork_sizes;   /* the bytes that resource forks and long compressed attributes take */
    fact_list streams;      /* those whose record is not in the leaf of their inode */
    fact_list first_blocks; /* of the streams that may be an attribute's */
};

/* The sizes of the fields come first, and then their data, each padded to eight bytes. */
static void take_sizes(struct inode *inode, struct bytes fields) {
    size_t count = fields.size ? le16(fields, 0) : 0;
    size_t offset = 4 + 4 * count;
    uint64_t allocated = 0, holes = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t type = byte_at(fields, 4 + 4 * i);
        if (type == FIELD_DATA_STREAM) {
            inode->size = le64(fields, offset);
            allocated = le64(fields, offset + 8);
        } else if (type == FIELD_SPARSE_BYTES) {
            holes = le64(fields, offset);
        }
        offset += (le16(fields, 6 + 4 * i) + 7u) / 8 * 8;
    }
    inode->used = allocated > holes ? allocated - holes : 0;
}

/* A file has the number of its names where a folder has that of its children. */
static void take_inode(struct reading *reading, uint32_t node, uint64_t number, struct bytes value) {
    enum inode_type type = volume_type_of(le16(value, MODE));
    struct inode inode = {
        .node = node,
        .children = le32(value, CHILDREN),
        .number = number,
        .modified = apfs_seconds(value, MODIFIED),
        .type = type,
        .is_compressed = type == INODE_FILE && le32(value, BSD_FLAGS) & COMPRESSED_FLAG,
        .is_linked = type != INODE_FOLDER && le32(value, CHILDREN) > 1,
    };
    take_sizes(&inode, bytes_from(value, FIELDS));
    *ARRAY_ADD(&reading->volume->inodes) = inode;
}

/* Stored lengths count a final zero. */
static struct bytes text_at(struct bytes whole, size_t offset, size_t stored_length) {
    return bytes_part(whole, offset, stored_length - 1);
}

static void take_entry(struct reading *reading, uint32_t node, uint64_t folder, struct bytes key,
                       struct bytes value) {
    struct bytes name = reading->hashed_names ? text_at(key, KEY_HEADER + 4, le32(key, KEY_HEADER) & 0x3ff)
                                              : text_at(key, KEY_HEADER + 2, le16(key, KEY_HEADER));
    *ARRAY_ADD(&reading->volume->entries) = (struct entry){
        .node = node,
        .folder = folder,
        .inode = le64(value, 0),
        .name = volume_add_name(reading->volume, name),
    };
}

static void take_attribute(struct reading *reading, uint32_t node, uint64_t inode, struct bytes key,
                           struct bytes value) {
    enum { IS_STREAM = 1 };
    struct bytes name = text_at(key, KEY_HEADER + 2, le16(key, KEY_HEADER));
    bool is_stream = le16(value, 0) & IS_STREAM;
    /* That is its content, or else its stream's number, size and allocated size. */
    struct bytes data = bytes_from(value, 4);
    if (is_stream && (BYTES_ARE(name, "com.apple.ResourceFork") || BYTES_ARE(name, "com.apple.decmpfs"))) {
        *ARRAY_ADD(&reading->fork_sizes) = (struct fact){node, inode, .value = le64(data, 16)};
    }
    if (BYTES_ARE(name, "com.apple.fs.symlink")) {
        uint64_t stored_length = is_stream ? le64(data, 8) : le16(value, 2);
        *ARRAY_ADD(&reading->link_lengths) =
            (struct fact){node, inode, .value = stored_length - (stored_length > 0)};
    } else if (BYTES_ARE(name, "com.apple.decmpfs")) {
        *ARRAY_ADD(&reading->compressed) =
            is_stream ? (struct compressed){node, .is_outside = true, inode, .place = le64(data, 0)}
                      : compressed_inside(node, inode, data);
    }
}

static bool follows_its_inode(const struct volume *volume, uint32_t node, uint64_t number) {
    const struct inode *last = volume->inodes.count ? &volume->inodes.at[volume->inodes.count - 1] : NULL;
    return last && last->node == node && last->number == number;
}

static void take_record(void *context, uint32_t node, struct bytes key, struct bytes value) {
    struct reading *reading = context;
    uint64_t header = le64(key, 0), number = header & ((UINT64_C(1) << TYPE_SHIFT) - 1);
    switch (header >> TYPE_SHIFT) {
    case RECORD_INODE:
        take_inode(reading, node, number, value);
        break;
    case RECORD_ENTRY:
        take_entry(reading, node, number, key, value);
        break;
    case RECORD_ATTRIBUTE:
        take_attribute(reading, node, number, key, value);
        break;
    case RECORD_STREAM:
        if (!follows_its_inode(reading->volume, node, number)) {
            *ARRAY_ADD(&reading->streams) = (struct fact){node, .owner = number};
        }
        break;
    case RECORD_EXTENT:
        if (le64(key, KEY_HEADER) == 0 && !follows_its_inode(reading->volume, node, number)) {
            *ARRAY_ADD(&reading->first_blocks) = (struct fact){node, number, le64(value, 8), le64(value, 16)};
        }
        break;
    }
}

static void complete_inodes(const struct reading *reading) {
    for (size_t i = 0; i < reading->link_lengths.count; i++) {
        struct fact length = reading->link_lengths.at[i];
        struct inode *inode = volume_inode(reading->volume, length.owner);
        if (inode && inode->type == INODE_SYMLINK) {
            inode->size = length.value;
            inode->size_node = length.node;
        }
    }
    for (size_t i = 0; i < reading->fork_sizes.count; i++) {
        struct inode *inode = volume_inode(reading->volume, reading->fork_sizes.at[i].owner);
        if (inode) {
            inode->used += reading->fork_sizes.at[i].value;
        }
    }
    for (size_t i = 0; i < reading->streams.count; i++) {
        struct inode *inode = volume_inode(reading->volume, reading->streams.at[i].owner);
        if (inode) {
            inode->extra_node = reading->streams.at[i].node;
        }
    }
}

/* Make a node of the first block of each long attribute. A driver finds it through the stream's extent. */
static void locate_headers(const struct apfs_checkpoint *checkpoint, struct reading *reading) {
    const fact_list *blocks = &reading->first_blocks;
    for (size_t i = 0; i < reading->compressed.count; i++) {
        struct compressed *attribute = &reading->compressed.at[i];
        if (!attribute->is_outside || !compressed_applies(reading->volume, attribute)) {
            continue;
        }
        size_t index;
        ARRAY_SEARCH(blocks, owner, attribute->place, index);
        if (index == blocks->count || blocks->at[index].owner != attribute->place) {
            damage_found("compressed file %" PRIu64 " has lost its attribute's data", attribute->inode);
        }
        struct node block = {
            .offset = reader_offset(checkpoint->reader, blocks->at[index].value, checkpoint->block_size),
            .size = checkpoint->block_size,
            .parent = attribute->node,
            .map_leaf = blocks->at[index].node,
        };
        attribute->node = volume_add_node(reading->volume, block);
        attribute->sector = blocks->at[index].crypto_id * (checkpoint->block_size / CIPHER_SECTOR);
    }
}

void apfs_files_read(const struct apfs_checkpoint *checkpoint, struct volume *volume, const apfs_map *map,
                     uint64_t root, bool hashed_names) {
    struct reading reading = {.volume = volume, .hashed_names = hashed_names};
    apfs_tree_read(checkpoint, volume, map, APFS_FILE_TREE, root, take_record, &reading);
    VOLUME_ORDER(volume, &volume->inodes);
    VOLUME_ORDER(volume, &volume->entries);
    VOLUME_ORDER(volume, &reading.first_blocks);
    volume_index(volume);
    complete_inodes(&reading);
    locate_headers(checkpoint, &reading);
    compressed_set_sizes(checkpoint->reader, volume, &reading.compressed, checkpoint->key);
    free(reading.compressed.at);
    free(reading.fork_sizes.at);
    free(reading.link_lengths.at);
    free(reading.streams.at);
    free(reading.first_blocks.at);
}
