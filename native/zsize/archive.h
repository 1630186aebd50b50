/*
 * A tree's files cut into the blocks of one recordsize, less their holes.
 *
 * If they hold more than may be read, they are taken in groups of `stride` neighbours, and one of each group
 * is drawn. Only those have numbers, so nothing that follows takes longer for a larger tree.
 */
#pragma once

#include "zsize/tree.h"

/** Neighbouring blocks of one file. */
struct run {
    const struct file *file;
    uint64_t record; /* the place of the first in the file */
    uint64_t count;
    uint64_t before; /* the blocks of all earlier runs */
};

struct archive {
    uint32_t recordsize;
    struct run *runs;
    uint64_t run_count;
    uint32_t largest_block;
    uint64_t stride; /* 1 if every block is read */
    uint64_t seed;
    uint64_t blocks;        /* that are to be read */
    uint64_t logical_bytes; /* of those, with their padding */
};

/** Cut up a tree, to read about `read_bytes` of it at most. With 0, all of it is read. */
void archive_open(struct archive *archive, const struct tree *tree, uint32_t recordsize, uint64_t read_bytes,
                  uint64_t seed);

/** Free the runs. */
void archive_close(struct archive *archive);

/** A block, before it is read. */
struct block {
    const struct mail_message *file;
    const char *attribute; /* if the block is of one of that file's attributes */
    uint64_t offset; /* in the file */
    uint32_t size;   /* with its padding */
    bool leads;      /* it is the first that its file has */
};

/** Find block `number` of those that are to be read. */
struct block archive_block(const struct archive *archive, uint64_t number);

/** The bytes of a block that lie within its file. */
uint32_t block_length(struct block block);

/** One thread's open file. Start it as `{0}`. */
struct reader {
    const char *path;
    int fd;
    bool refused; /* the last block exists, but could not be read */
};

/** Fill `buffer` with a block, padded with zeros. Returns the bytes read: 0 if they are gone or refused. */
uint32_t reader_read(struct reader *reader, struct block block, uint8_t *buffer);

/** Close the open file, if there is one. */
void reader_close(struct reader *reader);

/** Whether a block is all zeros, which any setting but `off` turns into a hole. */
bool block_is_zeros(const uint8_t *buffer, uint32_t size);
