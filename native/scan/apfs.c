/* Apple File System Reference, "Container" and "Volumes". */
#include "scan/apfs.h"

#include "scan/apfs_files.h"
#include "scan/apfs_keys.h"

#include <inttypes.h>
#include <stdio.h>

/* Both kinds of superblock have their signature here. */
enum { MAGIC = 32 };

/* nx_superblock_t. */
enum {
    BLOCK_SIZE = 36,
    BLOCK_COUNT = 40,
    CONTAINER_FEATURES = 64,
    CHECKPOINT_BLOCKS = 104,
    CHECKPOINT_START = 112,
    CONTAINER_MAP = 160,
    VOLUME_IDS = 184,
};
enum { VERSION_2 = 2, FUSION = 0x100 };

/* apfs_superblock_t. */
enum {
    VOLUME_FEATURES = 56,
    SNAPSHOT_TREE_TYPE = 124,
    VOLUME_MAP = 128,
    ROOT_TREE = 136,
    SNAPSHOT_TREE = 152,
    REVERT_TO = 160,
    SNAPSHOTS = 216,
    VOLUME_FLAGS = 264,
    FORMATTED_BY = 272,
    MODIFIED_BY = 320,
    VOLUME_NAME = 704,
    ROLE = 964,
};
enum { UNENCRYPTED = 1, SIGNATURE_SIZE = 32, NAME_SIZE = 256, BACKUP_ROLE = 0x180, PHYSICAL = 1 << 30 };
enum {
    CASE_INSENSITIVE = 1,
    DATALESS_SNAPSHOTS = 2,
    KEYS_CHANGED = 4,
    NORMALIZATION_INSENSITIVE = 8,
    INCOMPLETE_RESTORE = 0x10,
    SEALED = 0x20,
    UNDOCUMENTED = 0x80, /* Apple's formatter has set it, and Linux's driver ignores it */
    READABLE_FEATURES = CASE_INSENSITIVE | DATALESS_SNAPSHOTS | KEYS_CHANGED | NORMALIZATION_INSENSITIVE |
                        UNDOCUMENTED,
};

/* The latest superblock of the checkpoint area. */
struct search {
    uint64_t transaction;
    uint64_t begun; /* the latest transaction that has written anything there */
    unsigned char superblock[APFS_SMALLEST_BLOCK];
};

static void consider(void *context, const struct piece *piece, struct bytes block) {
    (void)piece;
    struct search *search = context;
    uint64_t transaction = le64(block, APFS_TRANSACTION);
    if (!apfs_object_is_intact(block)) {
        return;
    }
    search->begun = transaction > search->begun ? transaction : search->begun;
    if (le16(block, APFS_TYPE) == APFS_CONTAINER && BYTES_HAVE(block, MAGIC, "NXSB") &&
        transaction > search->transaction) {
        search->transaction = transaction;
        memcpy(search->superblock, block.data, sizeof search->superblock);
    }
}

static const char *refusal_of_container(struct bytes superblock) {
    uint64_t features = le64(superblock, CONTAINER_FEATURES);
    if (features & FUSION) {
        return "It is half of a Fusion Drive, which only a Mac can put together.";
    }
    if (features != VERSION_2) {
        return "It is a version of APFS that Apple does not document, so only a Mac can read it.";
    }
    if (le32(superblock, CHECKPOINT_BLOCKS) >> 31) {
        return "It is an APFS container whose checkpoint area is in pieces, which only a Mac can read.";
    }
    return NULL;
}

/* Block 0 is a copy of some superblock, and says where the checkpoints are. Returns any refusal. */
static const char *find_checkpoint(struct apfs_checkpoint *checkpoint, struct search *search) {
    enum { MOST_CHECKPOINT_BLOCKS = 1 << 20 };
    struct reader *reader = checkpoint->reader;
    struct bytes copy = reader_read(reader, 0, APFS_SMALLEST_BLOCK);
    uint32_t size = checkpoint->block_size = le32(copy, BLOCK_SIZE);
    if (size < APFS_SMALLEST_BLOCK || size > APFS_LARGEST_BLOCK || size & (size - 1)) {
        damage_found("its block size is %" PRIu32, size);
    }
    if (!apfs_object_is_intact(size == copy.size ? copy : (copy = reader_read(reader, 0, size)))) {
        damage_found("block 0 has a wrong checksum");
    }
    if (refusal_of_container(copy)) {
        return refusal_of_container(copy);
    }
    uint64_t known = le64(copy, APFS_TRANSACTION), start = le64(copy, CHECKPOINT_START);
    uint32_t count = le32(copy, CHECKPOINT_BLOCKS);
    if (count > MOST_CHECKPOINT_BLOCKS) {
        damage_found("its checkpoints take %" PRIu32 " blocks", count);
    }
    piece_list area = {0};
    for (uint32_t i = 0; i < count; i++) {
        *ARRAY_ADD(&area) = (struct piece){reader_offset(reader, start + i, size), size, 0};
    }
    damage_watch(reader->partition.offset + reader_offset(reader, start, size), (uint64_t)count * size);
    reader_sweep(reader, "the checkpoints", &area, consider, search);
    free(area.at);

    if (!search->transaction || search->transaction < known) {
        damage_found("its latest checkpoint is lost");
    }
    if (search->begun > search->transaction) {
        fprintf(stderr, "%s: the last checkpoint of %s is incomplete, so this is the state before it.\n",
                fail_program, image_path(reader->image));
    }
    checkpoint->transaction = search->transaction;
    return refusal_of_container((struct bytes){search->superblock, sizeof search->superblock});
}

struct apfs_container apfs_open(struct reader *reader) {
    struct apfs_container container = {.checkpoint.reader = reader};
    struct search search = {0};
    container.refusal = find_checkpoint(&container.checkpoint, &search);
    if (container.refusal) {
        return container;
    }
    memcpy(container.superblock, search.superblock, sizeof search.superblock);
    struct bytes superblock = {search.superblock, sizeof search.superblock};
    reader_limit(reader, le64(superblock, BLOCK_COUNT), container.checkpoint.block_size);

    struct volume *map_nodes = volume_new("apfs");
    apfs_map map = apfs_map_read(&container.checkpoint, map_nodes, le64(superblock, CONTAINER_MAP));
    for (size_t slot = 0; slot < APFS_MOST_VOLUMES; slot++) {
        uint64_t id = le64(superblock, VOLUME_IDS + 8 * slot);
        if (id) {
            container.volumes[container.volume_count].id = id;
            container.volumes[container.volume_count++].address = apfs_map_find(&map, id)->address;
        }
    }
    free(map.at);
    volume_free(map_nodes);
    return container;
}

static const char *refusal_of(struct bytes superblock) {
    uint64_t features = le64(superblock, VOLUME_FEATURES);
    if (features & SEALED) {
        return "It is a sealed system volume, which is written once and does not age. Scan the data volume.";
    }
    if (features & INCOMPLETE_RESTORE || le64(superblock, REVERT_TO)) {
        return "It is halfway through a restore, or a return to a snapshot. Let a Mac finish that first.";
    }
    if (features & ~(uint64_t)READABLE_FEATURES) {
        return "It uses a feature of APFS that Apple does not document, so only a Mac can read it.";
    }
    return NULL;
}

/* j_snap_metadata_val_t. The tree's other records lead from a name to its snapshot. */
static void take_snapshot(void *context, uint32_t node, struct bytes key, struct bytes value) {
    enum { METADATA = 1, CREATED = 16, NAME_LENGTH = 48, NAME = 50 };
    (void)node;
    struct volume *volume = context;
    if (le64(key, 0) >> 60 == METADATA) {
        struct bytes name = bytes_part(value, NAME, le16(value, NAME_LENGTH));
        struct snapshot snapshot = {.created = apfs_seconds(value, CREATED)};
        snprintf(snapshot.name, sizeof snapshot.name, "%.*s", (int)name.size, (const char *)name.data);
        *ARRAY_ADD(&volume->snapshot_list) = snapshot;
    }
}

static void read_trees(const struct apfs_checkpoint *checkpoint, struct bytes superblock,
                       struct volume *volume, bool with_snapshots) {
    apfs_map map = apfs_map_read(checkpoint, volume, le64(superblock, VOLUME_MAP));
    bool hashed_names = le64(superblock, VOLUME_FEATURES) & (CASE_INSENSITIVE | NORMALIZATION_INSENSITIVE);
    apfs_files_read(checkpoint, volume, &map, le64(superblock, ROOT_TREE), hashed_names);
    if (with_snapshots && volume->snapshots) {
        apfs_tree_read(checkpoint, volume, le32(superblock, SNAPSHOT_TREE_TYPE) & PHYSICAL ? NULL : &map,
                       APFS_SNAPSHOT_TREE, le64(superblock, SNAPSHOT_TREE), take_snapshot, volume);
    }
    free(map.at);
}

/* A later transaction writes only to free blocks, and a node that it has reused fails its check. So what is
 * read without a fault is one consistent state, even of a volume that is mounted. */
struct volume *apfs_read(const struct apfs_container *container, size_t index,
                         const struct volume_options *options) {
    struct apfs_checkpoint checkpoint = container->checkpoint;
    struct bytes block = apfs_object_read(&checkpoint, container->volumes[index].address,
                                          container->volumes[index].id, APFS_VOLUME);
    unsigned char copy[APFS_SMALLEST_BLOCK], key[CIPHER_KEY];
    struct bytes superblock = {memcpy(copy, block.data, sizeof copy), sizeof copy};
    if (!BYTES_HAVE(superblock, MAGIC, "APSB")) {
        damage_found("a volume has lost its signature");
    }
    size_t writer = byte_at(superblock, MODIFIED_BY) ? MODIFIED_BY : FORMATTED_BY;

    struct volume *volume = volume_new("apfs");
    memcpy(volume->name, bytes_part(superblock, VOLUME_NAME, NAME_SIZE).data, NAME_SIZE);
    memcpy(volume->written_by, bytes_part(superblock, writer, SIGNATURE_SIZE).data, SIGNATURE_SIZE);
    volume->case_sensitive = !(le64(superblock, VOLUME_FEATURES) & CASE_INSENSITIVE);
    volume->is_encrypted = !(le64(superblock, VOLUME_FLAGS) & UNENCRYPTED);
    volume->is_time_machine = le16(superblock, ROLE) == BACKUP_ROLE;
    volume->lists_backwards_on_linux = true;
    volume->snapshots = le64(superblock, SNAPSHOTS);
    volume->refusal = refusal_of(superblock);
    if (!volume->refusal && volume->is_encrypted) {
        struct bytes of_container = {container->superblock, sizeof container->superblock};
        apfs_unlock(&checkpoint, of_container, superblock, options->passphrase, volume, key);
        checkpoint.key = key;
    }
    if (!volume->refusal && !options->only_identity) {
        read_trees(&checkpoint, superblock, volume, options->with_snapshots);
    }
    return volume;
}
