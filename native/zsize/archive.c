#include "zsize/archive.h"

#include "lib/fail.h"
#include "lib/io.h"
#include "lib/rng.h"
#include "zsize/rules.h"
#include "zsize/xattr.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A tree this little over the limit is read whole. */
static const double LEEWAY = 1.1;

/* A record that holds any data at all is written whole, so extents that share one join up. */
static void add_extent(struct archive *archive, const struct file *file, struct extent extent) {
    uint64_t first = extent.start / archive->recordsize;
    uint64_t end = (extent.end - 1) / archive->recordsize + 1;
    struct run *last = archive->run_count ? &archive->runs[archive->run_count - 1] : NULL;
    if (last && last->file == file && last->record + last->count >= first) {
        last->count = end - last->record;
    } else {
        uint64_t before = last ? last->before + last->count : 0;
        archive->runs[archive->run_count++] = (struct run){file, first, end - first, before};
    }
}

static void cut(struct archive *archive, const struct tree *tree) {
    uint64_t most = tree->file_count + 1;
    for (uint64_t i = 0; i < tree->file_count; i++) {
        for (const struct extent *extent = tree->files[i].extents; extent && extent->end; extent++) {
            most++;
        }
    }
    archive->runs = must_calloc(most, sizeof *archive->runs);
    for (uint64_t i = 0; i < tree->file_count; i++) {
        const struct file *file = &tree->files[i];
        const struct extent whole[] = {{0, file->range.length}, {0, 0}};
        for (const struct extent *extent = file->extents ? file->extents : whole; extent->end; extent++) {
            add_extent(archive, file, *extent);
        }
    }
}

/* The place among all blocks of the one that is drawn from a group. */
static uint64_t drawn_from(const struct archive *archive, uint64_t group) {
    struct rng rng = {rng_derive(~archive->seed, group)};
    return group * archive->stride + rng_below(&rng, archive->stride);
}

void archive_open(struct archive *archive, const struct tree *tree, uint32_t recordsize, uint64_t read_bytes,
                  uint64_t seed) {
    *archive = (struct archive){.recordsize = recordsize, .stride = 1, .seed = seed};
    cut(archive, tree);
    uint64_t blocks = 0;
    uint64_t bytes = 0;
    for (const struct run *run = archive->runs; run < archive->runs + archive->run_count; run++) {
        uint64_t length = run->file->range.length;
        uint32_t size = rules_block_size(length, recordsize);
        uint64_t end = (run->record + run->count) * recordsize;
        blocks += run->count;
        bytes += (end < length ? end : length) - run->record * recordsize;
        archive->largest_block = size > archive->largest_block ? size : archive->largest_block;
    }
    if (read_bytes && (double)bytes > LEEWAY * (double)read_bytes) {
        uint64_t stride = (bytes - 1) / read_bytes + 1;
        archive->stride = stride < blocks ? stride : blocks;
    }
    archive->blocks = blocks / archive->stride;
    archive->blocks += drawn_from(archive, archive->blocks) < blocks;
    for (uint64_t number = 0; number < archive->blocks; number++) {
        archive->logical_bytes += archive_block(archive, number).size;
    }
}

void archive_close(struct archive *archive) {
    free(archive->runs);
}

struct block archive_block(const struct archive *archive, uint64_t number) {
    uint64_t place = drawn_from(archive, number);
    uint64_t low = 0;
    uint64_t high = archive->run_count;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        *(archive->runs[middle].before <= place ? &low : &high) = middle;
    }
    const struct run *run = &archive->runs[low];
    return (struct block){
        .file = &run->file->range,
        .attribute = run->file->attribute,
        .offset = (run->record + place - run->before) * archive->recordsize,
        .size = rules_block_size(run->file->range.length, archive->recordsize),
        .leads = place == run->before && (low == 0 || run[-1].file != run->file),
    };
}

uint32_t block_length(struct block block) {
    uint64_t left = block.file->length - block.offset;
    return left < block.size ? (uint32_t)left : block.size;
}

/* One that has changed since it was listed reads as zeros. */
static uint32_t read_attribute(struct block block, uint8_t *buffer) {
    uint8_t *value = must_calloc(block.file->length + block.size, 1);
    xattr_get(block.file->path, block.attribute, value, block.file->length);
    memcpy(buffer, value + block.offset, block.size);
    free(value);
    return block_length(block);
}

uint32_t reader_read(struct reader *reader, struct block block, uint8_t *buffer) {
    const struct mail_message *file = block.file;
    reader->refused = false;
    if (block.attribute) {
        return read_attribute(block, buffer);
    }
    if (reader->path != file->path) {
        reader_close(reader);
        reader->fd = mail_message_open(file);
        reader->refused = reader->fd < 0 && (errno == EACCES || errno == EPERM);
        if (reader->refused || (reader->fd < 0 && errno == ENOENT)) {
            return 0;
        }
        if (reader->fd < 0) {
            fail("%s: %s. Make it readable, or leave it out with --exclude.", file->path, strerror(errno));
        }
        reader->path = file->path;
    }
    size_t got = io_read_at(reader->fd, buffer, block_length(block), file->offset + block.offset, file->path);
    memset(buffer + got, 0, block.size - got);
    return (uint32_t)got;
}

void reader_close(struct reader *reader) {
    if (reader->path) {
        io_close(reader->fd, reader->path);
        reader->path = NULL;
    }
}

bool block_is_zeros(const uint8_t *buffer, uint32_t size) {
    return buffer[0] == 0 && memcmp(buffer, buffer + 1, size - 1) == 0;
}
