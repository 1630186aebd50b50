#include "zsize/metadata.h"

#include "lib/fail.h"
#include "zsize/directory.h"
#include "zsize/lz4.h"
#include "zsize/lzjb.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COPIES = 2, DNODE_BLOCK = 16384, DNODES_PER_BLOCK = 32, POINTER = 128, DIRECTORY_BLOCK_MOST = 131072 };

/* A dnode has 320 bytes for system attributes, of which the usual ones take 176. */
enum { DNODE_ROOM = 144, SPILL_HEADER = 8 };

/* What attributes add to compressed dnodes, beside their own bytes. These are typical values too. */
enum { LIST_BYTES = 30, SPILL_POINTER_BYTES = 58, HIDDEN_DNODE_BYTES = 16 };

/*
 * Dnodes and block pointers hold times, addresses and checksums that cannot be known beforehand, so their
 * compressed sizes are typical values. docs/zfs-advisor.md says where each comes from.
 */
struct habits {
    uint32_t indirect_block;
    uint32_t empty_indirect_bytes; /* an indirect block with no pointers, compressed */
    uint32_t pointer_bytes;        /* what a pointer adds to that */
    uint32_t dnode_bytes;
    uint32_t spare_dnodes; /* the room in an empty dataset's blocks of dnodes */
    uint32_t link_room; /* the longest target that fits in a dnode */
    struct {
        uint32_t count;
        uint32_t bytes;
    } bare[4]; /* the blocks of an empty dataset */
};

static const struct habits OPENZFS = {131072, 560, 40, 76, 30, 136, {{12, 1024}}};
static const struct habits ENCRYPTED = {
    131072, 560, 57, 512, 30, 136, {{3, 512}, {12, 1024}, {1, 4096}, {2, 16384}},
};
static const struct habits FUSE = {16384, 600, 56, 100, 0, 56, {{7, 512}, {7, 1024}}};

struct metadata {
    const struct job *job;
    const struct habits *habits;
    struct space spaces[POOLS_MOST];
    uint64_t names; /* so far; they stand in for object numbers */
    uint8_t *scratch;
    uint64_t attribute_bytes; /* what attributes add to the compressed dnodes */
    uint8_t neighbours[DNODES_PER_BLOCK][DNODE_ROOM]; /* the attributes in a block of dnodes */
    unsigned neighbour_count;
};

/* Both sides of `compressratio` count metadata at its stored size, once. */
static void add_packed(struct metadata *metadata, uint64_t count, uint32_t size, struct packed packed) {
    for (unsigned i = 0; count && i < metadata->job->pool_count; i++) {
        struct space one = rules_place_metadata(&metadata->job->pools[i], size, packed);
        uint64_t copies = count * COPIES;
        struct space all = {count * one.stored, count * one.stored, copies * one.used, copies * one.special};
        space_add(&metadata->spaces[i], all);
    }
}

static void add_blocks(struct metadata *metadata, uint64_t count, uint32_t size, uint64_t compressed) {
    struct packed packed = {.size = (uint32_t)compressed, .room = (uint32_t)compressed};
    add_packed(metadata, count, size, packed);
}

static void add_indirect_blocks(struct metadata *metadata, uint64_t count, uint64_t pointers) {
    const struct habits *habits = metadata->habits;
    uint64_t bytes = habits->empty_indirect_bytes + pointers * habits->pointer_bytes;
    add_blocks(metadata, pointers ? count : 0, habits->indirect_block, bytes);
}

/* One level of an object's tree. Each pointer covers `span` blocks, and those to holes cost nothing. */
static void add_level(struct metadata *metadata, const struct run *runs, size_t count, uint64_t span) {
    uint64_t width = metadata->habits->indirect_block / POINTER;
    uint64_t next = 0;     /* the pointer after the last that was counted */
    uint64_t pointers = 0; /* in the block that holds that one */
    for (const struct run *run = runs; run < runs + count; run++) {
        uint64_t first = run->record / span > next ? run->record / span : next;
        uint64_t end = (run->record + run->count - 1) / span + 1;
        while (first < end) {
            if (pointers && first / width != (next - 1) / width) {
                add_indirect_blocks(metadata, 1, pointers);
                pointers = 0;
            }
            uint64_t edge = (first / width + 1) * width;
            next = edge < end ? edge : end;
            pointers += next - first;
            first = next;
        }
    }
    add_indirect_blocks(metadata, 1, pointers);
}

/* The tree above an object's blocks, up to the one pointer in its dnode. False if it needs none. */
static bool add_tree(struct metadata *metadata, const struct run *runs, size_t count) {
    uint64_t end = runs[count - 1].record + runs[count - 1].count;
    for (uint64_t span = 1; span < end; span *= metadata->habits->indirect_block / POINTER) {
        add_level(metadata, runs, count, span);
    }
    return end > 1;
}

struct metadata *metadata_open(const struct job *job) {
    struct metadata *metadata = must_calloc(1, sizeof *metadata);
    metadata->job = job;
    metadata->habits = job->pools->era == ERA_FUSE ? &FUSE : job->pools->encrypted ? &ENCRYPTED : &OPENZFS;
    metadata->scratch = must_calloc(packer_bound(DIRECTORY_BLOCK_MOST), 1);
    for (unsigned i = 0; i < 4; i++) {
        add_blocks(metadata, metadata->habits->bare[i].count, DNODE_BLOCK, metadata->habits->bare[i].bytes);
    }
    return metadata;
}

void metadata_close(struct metadata *metadata) {
    free(metadata->scratch);
    free(metadata);
}

static void add_directory_block(const uint8_t *block, uint32_t size, void *context) {
    struct metadata *metadata = context;
    bool fuse = metadata->habits == &FUSE;
    struct packed packed = fuse ? lzjb_encode(block, size, metadata->scratch) : lz4_measure(block, size);
    add_packed(metadata, 1, size, packed);
}

void metadata_add_folder(struct metadata *metadata, const char **names, size_t count) {
    uint64_t blocks = directory_blocks(names, count, metadata->names, add_directory_block, metadata);
    add_tree(metadata, &(struct run){.count = blocks}, 1);
    metadata->names += count;
}

void metadata_add_numbered(struct metadata *metadata, uint64_t count) {
    const char **names = must_calloc(count + 1, sizeof *names);
    char(*numbers)[24] = must_calloc(count + 1, sizeof *numbers);
    for (uint64_t i = 0; i < count; i++) {
        snprintf(numbers[i], sizeof numbers[i], "%08" PRIu64, i);
        names[i] = numbers[i];
    }
    metadata_add_folder(metadata, names, count);
    free(names);
    free(numbers);
}

void metadata_add_link(struct metadata *metadata, uint64_t length) {
    if (length <= metadata->habits->link_room) {
        return;
    }
    uint32_t size = rules_block_size(length, DNODE_BLOCK);
    if (metadata->habits != &FUSE) {
        add_packed(metadata, 1, size, PACKED_NOT);
        return;
    }
    /* zfs-fuse keeps it as file data, and so only once. */
    for (unsigned i = 0; i < metadata->job->pool_count; i++) {
        space_add(&metadata->spaces[i], rules_place(&metadata->job->pools[i], size, PACKED_NOT));
    }
}

void metadata_add_hidden_folder(struct metadata *metadata, const char **names, size_t count) {
    metadata_add_folder(metadata, names, count);
    metadata->attribute_bytes += (count + 1) * HIDDEN_DNODE_BYTES;
}

/* Neighbouring files often have the same attributes, which then cost almost nothing. */
static void compress_neighbours(struct metadata *metadata) {
    if (metadata->neighbour_count) {
        uint32_t length = metadata->neighbour_count * DNODE_ROOM;
        metadata->attribute_bytes += lz4_measure((const uint8_t *)metadata->neighbours, length).size;
        memset(metadata->neighbours, 0, length);
        metadata->neighbour_count = 0;
    }
}

void metadata_add_system_attributes(struct metadata *metadata, const uint8_t *bytes, uint32_t length) {
    metadata->attribute_bytes += LIST_BYTES;
    if (length >= DNODE_ROOM) {
        uint32_t size = rules_block_size(SPILL_HEADER + length, UINT32_MAX);
        uint8_t *block = must_calloc(size, 1);
        /* A magic number, the layout and the length. */
        uint8_t header[SPILL_HEADER] = {0x5a, 0x50, 0x2f, 0, 3, 4, length & 0xff, length >> 8 & 0xff};
        memcpy(block, header, SPILL_HEADER);
        memcpy(block + SPILL_HEADER, bytes, length);
        struct packed packed = lz4_measure(block, size);
        free(block);
        add_packed(metadata, 1, size, packed);
        if (rules_place_metadata(metadata->job->pools, size, packed).used) {
            metadata->attribute_bytes += SPILL_POINTER_BYTES;
            return;
        }
        length = DNODE_ROOM; /* It is embedded in its pointer, and so lies in the dnode after all. */
    }
    memcpy(metadata->neighbours[metadata->neighbour_count++], bytes, length);
    if (metadata->neighbour_count == DNODES_PER_BLOCK) {
        compress_neighbours(metadata);
    }
}

void metadata_add_dnodes(struct metadata *metadata, uint64_t count) {
    if (count <= metadata->habits->spare_dnodes) {
        return;
    }
    compress_neighbours(metadata);
    uint64_t each = metadata->habits->dnode_bytes + metadata->attribute_bytes / count;
    count -= metadata->habits->spare_dnodes;
    uint64_t rest = count % DNODES_PER_BLOCK;
    struct run blocks = {.count = count / DNODES_PER_BLOCK + (rest > 0)};
    add_blocks(metadata, count / DNODES_PER_BLOCK, DNODE_BLOCK, DNODES_PER_BLOCK * each);
    /* An encrypted dataset never compresses a block of dnodes, however empty. */
    add_blocks(metadata, rest > 0, DNODE_BLOCK, metadata->habits == &ENCRYPTED ? DNODE_BLOCK : rest * each);
    add_tree(metadata, &blocks, 1);
}

void metadata_total(const struct metadata *metadata, struct overhead overheads[POOLS_MOST]) {
    const struct archive *archive = &metadata->job->archive;
    struct metadata indirect = {.job = metadata->job, .habits = metadata->habits};
    struct metadata roots = indirect;
    uint64_t trees = 0;
    for (uint64_t first = 0, end = 0; first < archive->run_count; first = end) {
        while (end < archive->run_count && archive->runs[end].file == archive->runs[first].file) {
            end++;
        }
        trees += add_tree(&indirect, archive->runs + first, end - first);
    }
    add_indirect_blocks(&roots, trees, 1);
    for (unsigned i = 0; i < metadata->job->pool_count; i++) {
        overheads[i] = (struct overhead){metadata->spaces[i], roots.spaces[i], indirect.spaces[i]};
    }
}
