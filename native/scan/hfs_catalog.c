/* Technical Note TN1150, "Catalog File" and "Hard Links". Links to folders came later, with Time Machine,
 * and follow the comments of Apple's hfs_format.h. */
#include "scan/hfs_catalog.h"

#include "scan/compressed.h"

#include <inttypes.h>
#include <stdio.h>

enum { RECORD_FOLDER = 1, RECORD_FILE = 2, RECORD_FOLDER_THREAD = 3, RECORD_FILE_THREAD = 4 };

/* HFSPlusCatalogFolder and HFSPlusCatalogFile. */
enum { FLAGS = 2, VALENCE = 4, NUMBER = 8, MODIFIED = 16, OWNER_FLAGS = 41, MODE = 42, LINK_NUMBER = 44 };
enum { TYPE_AND_CREATOR = 48, DATA_SIZE = 88, DATA_BLOCKS = 100, RESOURCE_BLOCKS = 180 };
enum { HAS_LINK_CHAIN = 0x20 };

enum { ROOT_PARENT = 1, LONGEST_NAME = 255 };

#define SECONDS_FROM_1904_TO_1970 INT64_C(2082844800)

/* The folders that hold what hard links point to. The first starts with four zeros, shown as U+2400. */
#define FILE_LINKS "\xe2\x90\x80\xe2\x90\x80\xe2\x90\x80\xe2\x90\x80HFS+ Private Data"
#define FOLDER_LINKS ".HFS+ Private Directory Data\r"

/* The record that leads from a file's number to its name. */
struct thread {
    uint32_t node;
    uint32_t number;
    bool is_folder;
};

/* A hard link's own number and its target's key; or, for a target, its key and its number. */
struct link {
    uint64_t from;
    uint64_t to;
};

typedef ARRAY(struct link) link_list;

struct reading {
    struct volume *volume;
    uint32_t block_size;
    ARRAY(struct thread) threads;
    link_list links;
};

/* Targets are called iNodeN for files and dir_N for folders. */
static uint64_t target_key(uint64_t number, bool is_folder) {
    return number << 1 | is_folder;
}

static size_t put_utf8(unsigned char *out, uint32_t point) {
    size_t size = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, point >>= 6) {
        out[i] = 0x80 | (point & 0x3f);
    }
    out[0] = (unsigned char)(size == 1 ? point : 0xff00u >> size | point);
    return size;
}

/* As macOS shows a name: a slash becomes a colon, and a zero U+2400. */
static size_t add_name(struct volume *volume, struct bytes stored) {
    unsigned char text[3 * LONGEST_NAME];
    size_t size = 0, length = be16(stored, 0);
    if (length > LONGEST_NAME || stored.size < 2 + 2 * length) {
        damage_found("a file's name is longer than its record");
    }
    for (size_t i = 1; i <= length; i++) {
        uint32_t point = be16(stored, 2 * i);
        if (point >> 10 == 0xd800 >> 10 && i < length && be16(stored, 2 * i + 2) >> 10 == 0xdc00 >> 10) {
            point = 0x10000 + ((point & 0x3ff) << 10 | (be16(stored, 2 * ++i) & 0x3ff));
        }
        size += put_utf8(text + size, point == '/' ? ':' : point ? point : 0x2400);
    }
    return volume_add_name(volume, (struct bytes){text, size});
}

static void describe_file(struct reading *reading, struct inode *inode, struct bytes value) {
    /* Mac OS 9 left the mode at zero. */
    inode->type = be16(value, MODE) >> 12 ? volume_type_of(be16(value, MODE)) : INODE_FILE;
    inode->size = be64(value, DATA_SIZE);
    inode->is_compressed = (byte_at(value, OWNER_FLAGS) & COMPRESSED_FLAG) != 0;
    uint64_t allocated = (uint64_t)be32(value, DATA_BLOCKS) * reading->block_size;
    inode->used = allocated + (uint64_t)be32(value, RESOURCE_BLOCKS) * reading->block_size;
    if (inode->type == INODE_FOLDER || inode->size > allocated) {
        damage_found("file %" PRIu64 " has a folder's mode, or more bytes than its blocks", inode->number);
    }
    /* The Finder's alias of a folder has the same type and creator as a link to one, but not the flag. */
    bool to_folder = BYTES_HAVE(value, TYPE_AND_CREATOR, "fdrpMACS") && be16(value, FLAGS) & HAS_LINK_CHAIN;
    if (!inode->size && (to_folder || BYTES_HAVE(value, TYPE_AND_CREATOR, "hlnkhfs+"))) {
        *ARRAY_ADD(&reading->links) =
            (struct link){inode->number, target_key(be32(value, LINK_NUMBER), to_folder)};
        reading->volume->has_folder_links |= to_folder;
    }
}

static void take_record(void *context, uint32_t node, struct bytes key, struct bytes value) {
    struct reading *reading = context;
    struct volume *volume = reading->volume;
    uint16_t type = be16(value, 0);
    if (type == RECORD_FOLDER_THREAD || type == RECORD_FILE_THREAD) {
        *ARRAY_ADD(&reading->threads) = (struct thread){node, be32(key, 0), type == RECORD_FOLDER_THREAD};
        return;
    }
    struct inode inode = {
        .node = node,
        .number = be32(value, NUMBER),
        .modified = be32(value, MODIFIED) - SECONDS_FROM_1904_TO_1970,
        .type = INODE_FOLDER,
    };
    if (type == RECORD_FOLDER) {
        inode.children = be32(value, VALENCE);
    } else if (type == RECORD_FILE) {
        describe_file(reading, &inode, value);
    } else {
        damage_found("the catalog has a record of type %u", type);
    }
    *ARRAY_ADD(&volume->inodes) = inode;
    size_t name = add_name(volume, bytes_from(key, 4));
    *ARRAY_ADD(&volume->entries) = (struct entry){node, false, be32(key, 0), inode.number, name};
}

static int by_number(const void *left, const void *right) {
    const struct inode *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

static int by_origin(const void *left, const void *right) {
    const struct link *a = left, *b = right;
    return (a->from > b->from) - (a->from < b->from);
}

static void attach_threads(const struct reading *reading) {
    for (size_t i = 0; i < reading->threads.count; i++) {
        struct thread thread = reading->threads.at[i];
        struct inode *inode = volume_inode(reading->volume, thread.number);
        if (inode && thread.is_folder == (inode->type == INODE_FOLDER)) {
            inode->extra_node = thread.node;
        }
    }
    for (size_t i = 0; i < reading->volume->inodes.count; i++) {
        if (reading->volume->inodes.at[i].extra_node == NO_NODE) {
            DAMAGE_MINOR("It is listed all the same, as are any others.",
                         "file %" PRIu64 " has no thread record", reading->volume->inodes.at[i].number);
        }
    }
}

static void add_targets(const struct volume *volume, uint64_t folder, bool are_folders, link_list *targets) {
    const char *prefix = are_folders ? "dir_" : "iNode";
    struct entry_range range = volume_entries(volume, folder);
    for (size_t i = range.first; i < range.end; i++) {
        const char *name = &volume->names.at[volume->entries.at[i].name];
        if (strncmp(name, prefix, strlen(prefix)) == 0) {
            uint64_t key = target_key(strtoull(name + strlen(prefix), NULL, 10), are_folders);
            *ARRAY_ADD(targets) = (struct link){key, volume->entries.at[i].inode};
        }
    }
}

/* Mark the root's private entries, and return the targets of hard links that they hold. */
static link_list take_private_entries(struct volume *volume, bool journaled) {
    link_list targets = {0};
    struct entry_range root = volume_entries(volume, VOLUME_ROOT);
    for (size_t i = root.first; i < root.end; i++) {
        struct entry *entry = &volume->entries.at[i];
        const char *name = &volume->names.at[entry->name];
        if (strcmp(name, FILE_LINKS) == 0 || strcmp(name, FOLDER_LINKS) == 0) {
            entry->is_private = true;
            add_targets(volume, entry->inode, strcmp(name, FOLDER_LINKS) == 0, &targets);
        } else if (strcmp(name, "Backups.backupdb") == 0) {
            volume->is_time_machine = true;
        } else if (journaled) {
            entry->is_private = strcmp(name, ".journal") == 0 || strcmp(name, ".journal_info_block") == 0;
        }
    }
    return targets;
}

static const struct link *link_from(const link_list *links, uint64_t from) {
    size_t index;
    ARRAY_SEARCH(links, from, from, index);
    return index < links->count && links->at[index].from == from ? &links->at[index] : NULL;
}

static void resolve_links(struct volume *volume, link_list *links, link_list *targets) {
    ARRAY_SORT(links, by_origin);
    ARRAY_SORT(targets, by_origin);
    for (size_t i = 0; i < volume->entries.count; i++) {
        struct entry *entry = &volume->entries.at[i];
        const struct link *link = link_from(links, entry->inode);
        const struct link *target = link ? link_from(targets, link->to) : NULL;
        if (target) {
            entry->inode = target->to;
            volume_inode(volume, target->to)->is_linked = true;
        } else if (link) {
            DAMAGE_MINOR("It is left out, as are any others.", "hard link %" PRIu64 " has lost its target",
                         entry->inode);
            entry->is_private = true;
        }
    }
}

uint8_t hfs_catalog_read(struct reader *reader, struct volume *volume, const struct hfs_file *catalog,
                         uint32_t block_size, bool journaled) {
    struct reading reading = {volume, .block_size = block_size};
    uint8_t comparison = hfs_tree_read(reader, volume, catalog, take_record, &reading);
    VOLUME_ORDER(volume, &volume->entries);
    ARRAY_SORT(&volume->inodes, by_number);
    volume_index(volume);
    attach_threads(&reading);

    struct entry_range top = volume_entries(volume, ROOT_PARENT);
    if (top.first < top.end) {
        const char *name = &volume->names.at[volume->entries.at[top.first].name];
        snprintf(volume->name, sizeof volume->name, "%s", name);
    }
    link_list targets = take_private_entries(volume, journaled);
    resolve_links(volume, &reading.links, &targets);
    free(targets.at);
    free(reading.links.at);
    free(reading.threads.at);
    return comparison;
}
