/* Technical Note TN1150: "Volume Header", "Extents Overflow File", "Attributes File" and "Journal". */
#include "scan/hfs.h"

#include "scan/compressed.h"
#include "scan/hfs_catalog.h"

#include <inttypes.h>

/* HFSPlusVolumeHeader. */
enum { HEADER_OFFSET = 1024, HEADER_SIZE = 512 };
enum { ATTRIBUTES = 4, LAST_MOUNTED_BY = 8, JOURNAL_INFO = 12, BLOCK_SIZE = 40, BLOCK_COUNT = 44 };
enum { EXTENTS_FORK = 192, CATALOG_FORK = 272, ATTRIBUTES_FORK = 352 };
enum { UNMOUNTED = 1 << 8, IN_USE = 1 << 11, JOURNALED = 1 << 13, FOUND_DAMAGED = 1 << 14 };

/* HFSPlusForkData, and the numbers of the volume's own files. */
enum { FORK_BLOCKS = 12, FORK_EXTENTS = 16, EXTENTS_PER_RECORD = 8, EXTENT_RECORD_SIZE = 64 };
enum { EXTENTS_FILE = 3, CATALOG_FILE = 4, ATTRIBUTES_FILE = 8 };

enum { BINARY_COMPARISON = 0xbc };

/* Eight further extents of the catalog or of the attributes file. */
struct overflow {
    uint32_t node;
    uint32_t file;
    uint32_t first_block;
    unsigned char extents[EXTENT_RECORD_SIZE];
};

struct hfs {
    struct reader *reader;
    struct volume *volume;
    struct bytes header;
    uint32_t block_size;
    bool has_read_overflow;
    ARRAY(struct overflow) overflow;
    compressed_list compressed;
};

static void add_extents(const struct hfs *hfs, struct hfs_file *file, struct bytes record) {
    for (size_t i = 0; i < EXTENTS_PER_RECORD && be32(record, 8 * i + 4); i++) {
        uint64_t offset = reader_offset(hfs->reader, be32(record, 8 * i), hfs->block_size);
        uint64_t size = (uint64_t)be32(record, 8 * i + 4) * hfs->block_size;
        if (size > hfs->reader->partition.size - file->size) {
            damage_found("%s is larger than the volume", file->name);
        }
        *ARRAY_ADD(&file->extents) = (struct hfs_extent){file->size, offset, size};
        file->size += size;
    }
}

static void take_overflow(void *context, uint32_t node, struct bytes key, struct bytes value) {
    enum { FORK_TYPE = 0, FILE_NUMBER = 2, FIRST_BLOCK = 6 };
    struct hfs *hfs = context;
    uint32_t file = be32(key, FILE_NUMBER);
    if (byte_at(key, FORK_TYPE) == 0 && (file == CATALOG_FILE || file == ATTRIBUTES_FILE)) {
        struct overflow overflow = {node, file, be32(key, FIRST_BLOCK), {0}};
        memcpy(overflow.extents, bytes_part(value, 0, EXTENT_RECORD_SIZE).data, EXTENT_RECORD_SIZE);
        *ARRAY_ADD(&hfs->overflow) = overflow;
    }
}

/* The header has a file's first eight extents. The extents file has the rest, and is read only if needed. */
static struct hfs_file open_file(struct hfs *hfs, const char *name, size_t fork, uint32_t number) {
    struct hfs_file file = {.name = name};
    uint64_t size = (uint64_t)be32(hfs->header, fork + FORK_BLOCKS) * hfs->block_size;
    add_extents(hfs, &file, bytes_from(hfs->header, fork + FORK_EXTENTS));
    if (file.size < size && !hfs->has_read_overflow) {
        hfs->has_read_overflow = true;
        struct hfs_file extents = open_file(hfs, "the extents file", EXTENTS_FORK, EXTENTS_FILE);
        hfs_tree_read(hfs->reader, hfs->volume, &extents, take_overflow, hfs);
        VOLUME_ORDER(hfs->volume, &hfs->overflow);
        free(extents.extents.at);
    }
    for (size_t i = 0; i < hfs->overflow.count; i++) {
        const struct overflow *more = &hfs->overflow.at[i];
        if (more->file == number && more->first_block == file.size / hfs->block_size) {
            add_extents(hfs, &file, (struct bytes){more->extents, EXTENT_RECORD_SIZE});
        }
    }
    if (file.size != size) {
        damage_found("the extents of %s do not add up to its size", name);
    }
    return file;
}

static void take_attribute(void *context, uint32_t node, struct bytes key, struct bytes value) {
    enum { FILE_NUMBER = 2, NAME = 10, INLINE = 0x10, INLINE_DATA = 16, IN_FORK = 0x20, FORK = 8 };
    struct hfs *hfs = context;
    if (!BYTES_HAVE(key, NAME, "\0\x11\0c\0o\0m\0.\0a\0p\0p\0l\0e\0.\0d\0e\0c\0m\0p\0f\0s")) {
        return;
    }
    uint32_t inode = be32(key, FILE_NUMBER);
    if (be32(value, 0) == INLINE) {
        *ARRAY_ADD(&hfs->compressed) = compressed_inside(node, inode, bytes_from(value, INLINE_DATA));
    } else if (be32(value, 0) == IN_FORK) {
        uint64_t offset = reader_offset(hfs->reader, be32(value, FORK + FORK_EXTENTS), hfs->block_size);
        struct node start = {offset, COMPRESSED_HEADER, .parent = node};
        uint32_t block = volume_add_node(hfs->volume, start);
        *ARRAY_ADD(&hfs->compressed) = (struct compressed){block, .is_outside = true, .inode = inode};
    }
}

static void read_compressed_sizes(struct hfs *hfs) {
    bool needed = false;
    for (size_t i = 0; i < hfs->volume->inodes.count; i++) {
        needed |= hfs->volume->inodes.at[i].is_compressed;
    }
    if (needed && be32(hfs->header, ATTRIBUTES_FORK + FORK_BLOCKS)) {
        struct hfs_file attributes = open_file(hfs, "the attributes file", ATTRIBUTES_FORK, ATTRIBUTES_FILE);
        hfs_tree_read(hfs->reader, hfs->volume, &attributes, take_attribute, hfs);
        compressed_set_sizes(hfs->reader, hfs->volume, &hfs->compressed, NULL);
        free(attributes.extents.at);
    }
}

/* Whether the journal has changes that the trees lack. One on another device cannot be seen, so it may. */
static bool journal_is_pending(const struct hfs *hfs) {
    enum { INFO_SIZE = 52, JOURNAL_OFFSET = 36, IS_INSIDE = 1, IS_NEW = 4, START = 8, END = 16, SIZE = 24 };
    uint64_t offset = reader_offset(hfs->reader, be32(hfs->header, JOURNAL_INFO), hfs->block_size);
    struct bytes info = reader_read(hfs->reader, offset, INFO_SIZE);
    if (be32(info, 0) & IS_NEW || !(be32(info, 0) & IS_INSIDE)) {
        return !(be32(info, 0) & IS_NEW);
    }
    offset = reader_offset(hfs->reader, be64(info, JOURNAL_OFFSET), 1);
    damage_watch(hfs->reader->partition.offset + offset, SIZE);
    struct bytes journal = reader_read(hfs->reader, offset, SIZE);
    return le64(journal, START) != le64(journal, END);
}

/* HFS+ is changed in place, so only a volume that is at rest from start to end can be trusted. */
struct volume *hfs_read(struct reader *reader, const struct volume_options *options) {
    unsigned char header[HEADER_SIZE];
    damage_watch(reader->partition.offset + HEADER_OFFSET, HEADER_SIZE);
    memcpy(header, reader_read(reader, HEADER_OFFSET, HEADER_SIZE).data, HEADER_SIZE);
    struct volume *volume = volume_new("hfsplus");
    struct hfs hfs = {reader, volume, .header = {header, HEADER_SIZE}};
    uint32_t size = hfs.block_size = be32(hfs.header, BLOCK_SIZE), attributes = be32(hfs.header, ATTRIBUTES);
    bool is_hfsx = BYTES_HAVE(hfs.header, 0, "HX\0\5");
    if (!(is_hfsx || BYTES_HAVE(hfs.header, 0, "H+\0\4")) || size < 512 || size & (size - 1)) {
        damage_found("its volume header is not valid");
    }
    reader_limit(reader, be32(hfs.header, BLOCK_COUNT), size);
    memcpy(volume->written_by, header + LAST_MOUNTED_BY, 4);
    if (!(attributes & UNMOUNTED) || attributes & IN_USE ||
        (attributes & JOURNALED && journal_is_pending(&hfs))) {
        volume->refusal = "It is mounted, or was not unmounted cleanly. Unmount it; or, if it is not "
                          "mounted, check it with Disk Utility's First Aid or with fsck.";
    } else if (attributes & FOUND_DAMAGED) {
        DAMAGE_MINOR("Run Disk Utility's First Aid on it.", "a driver has marked %s as inconsistent",
                     "its HFS+ volume");
    }
    if (volume->refusal || options->only_identity) {
        return volume;
    }

    struct hfs_file catalog = open_file(&hfs, "the catalog", CATALOG_FORK, CATALOG_FILE);
    uint8_t comparison = hfs_catalog_read(reader, volume, &catalog, size, attributes & JOURNALED);
    volume->case_sensitive = is_hfsx && comparison == BINARY_COMPARISON;
    volume->looks_up_compressed = true;
    read_compressed_sizes(&hfs);
    damage_require_unchanged();
    free(catalog.extents.at);
    free(hfs.overflow.at);
    free(hfs.compressed.at);
    return volume;
}
