#include "scan/volume.h"

#include <inttypes.h>

struct volume *volume_new(const char *filesystem) {
    struct volume *volume = must_calloc(1, sizeof *volume);
    volume->filesystem = filesystem;
    volume_add_node(volume, (struct node){0}); /* NO_NODE */
    return volume;
}

uint32_t volume_add_node(struct volume *volume, struct node node) {
    if (volume->nodes.count == UINT32_MAX) {
        damage_found("its trees have over four billion nodes");
    }
    *ARRAY_ADD(&volume->nodes) = node;
    return (uint32_t)(volume->nodes.count - 1);
}

size_t volume_add_name(struct volume *volume, struct bytes name) {
    if (!name.size || memchr(name.data, '\0', name.size) || memchr(name.data, '/', name.size)) {
        damage_found("a file's name is empty, or holds a slash or a zero");
    }
    size_t start = volume->names.count;
    ARRAY_RESERVE(&volume->names, name.size + 1);
    memcpy(&volume->names.at[start], name.data, name.size);
    volume->names.at[start + name.size] = '\0';
    volume->names.count += name.size + 1;
    return start;
}

static uint32_t rank_of(const struct volume *volume, const char *record) {
    uint32_t node;
    memcpy(&node, record, sizeof node);
    return volume->nodes.at[node].rank;
}

/* A counting sort, which keeps the records of each node in their order. */
void *volume_ordered(const struct volume *volume, void *records, size_t count, size_t size) {
    const char *unordered = records;
    size_t *next = must_calloc(volume->nodes.count + 1, sizeof *next);
    for (size_t i = 0; i < count; i++) {
        next[rank_of(volume, unordered + i * size) + 1]++;
    }
    for (size_t rank = 1; rank < volume->nodes.count; rank++) {
        next[rank] += next[rank - 1];
    }
    char *ordered = must_realloc(NULL, count, size);
    for (size_t i = 0; i < count; i++) {
        memcpy(ordered + next[rank_of(volume, unordered + i * size)]++ * size, unordered + i * size, size);
    }
    free(next);
    free(records);
    return ordered;
}

static void check_order(const struct volume *volume) {
    for (size_t i = 1; i < volume->entries.count; i++) {
        if (volume->entries.at[i].folder < volume->entries.at[i - 1].folder) {
            damage_found("the entries of folder %" PRIu64 " are out of order", volume->entries.at[i].folder);
        }
    }
    for (size_t i = 1; i < volume->inodes.count; i++) {
        if (volume->inodes.at[i].number <= volume->inodes.at[i - 1].number) {
            damage_found("file %" PRIu64 " is out of order or stored twice", volume->inodes.at[i].number);
        }
    }
}

/* A search of millions of inodes would miss the processor's cache at each step, so it starts in a bucket. */
void volume_index(struct volume *volume) {
    enum { INODES_PER_BUCKET = 4 };
    check_order(volume);
    size_t count = volume->inodes.count;
    uint64_t highest = count ? volume->inodes.at[count - 1].number : 0;
    while (highest >> volume->bucket_shift > count / INODES_PER_BUCKET) {
        volume->bucket_shift++;
    }
    for (size_t i = 0; i < count; i++) {
        while (volume->buckets.count <= volume->inodes.at[i].number >> volume->bucket_shift) {
            *ARRAY_ADD(&volume->buckets) = i;
        }
    }
    *ARRAY_ADD(&volume->buckets) = count;
}

struct inode *volume_inode(const struct volume *volume, uint64_t number) {
    uint64_t bucket = number >> volume->bucket_shift;
    if (bucket >= volume->buckets.count - 1) {
        return NULL;
    }
    const size_t *starts = &volume->buckets.at[bucket];
    ARRAY(struct inode) part = {volume->inodes.at + starts[0], .count = starts[1] - starts[0]};
    size_t index;
    ARRAY_SEARCH(&part, number, number, index);
    return index < part.count && part.at[index].number == number ? &part.at[index] : NULL;
}

struct entry_range volume_entries(const struct volume *volume, uint64_t folder) {
    struct entry_range range;
    ARRAY_SEARCH(&volume->entries, folder, folder, range.first);
    range.end = range.first;
    while (range.end < volume->entries.count && volume->entries.at[range.end].folder == folder) {
        range.end++;
    }
    return range;
}

enum inode_type volume_type_of(uint16_t mode) {
    switch (mode & 0170000) {
    case 0040000:
        return INODE_FOLDER;
    case 0100000:
        return INODE_FILE;
    case 0120000:
        return INODE_SYMLINK;
    default:
        return INODE_OTHER;
    }
}

void volume_free(struct volume *volume) {
    free(volume->snapshot_list.at);
    free(volume->nodes.at);
    free(volume->entries.at);
    free(volume->inodes.at);
    free(volume->names.at);
    free(volume->buckets.at);
    free(volume);
}
