/* The space that a fresh dataset spends on anything but file data. ZFS compresses it whatever the setting. */
#pragma once

#include "zsize/job.h"

/** A running total for each of a job's pools. */
struct metadata;

/** Start from an empty dataset. The job's pools must be set. */
struct metadata *metadata_open(const struct job *job);

/** Free the totals. */
void metadata_close(struct metadata *metadata);

/** Add the directory that holds `names`, which are reordered. */
void metadata_add_folder(struct metadata *metadata, const char **names, size_t count);

/** Add the directory of a split mbox, whose messages are named by number. */
void metadata_add_numbered(struct metadata *metadata, uint64_t count);

/** Add a symbolic link's target, if that is too long for its dnode. */
void metadata_add_link(struct metadata *metadata, uint64_t length);

/** Add the directory of those of a file's attributes that are kept as files. */
void metadata_add_hidden_folder(struct metadata *metadata, const char **names, size_t count);

/** Add what a file has in its dnode beyond the usual, or else in a spill block. */
void metadata_add_system_attributes(struct metadata *metadata, const uint8_t *bytes, uint32_t length);

/** Add a dnode for each file, folder and link. Call it once. */
void metadata_add_dnodes(struct metadata *metadata, uint64_t count);

/** One pool's metadata. Blocks of zeros shrink the last two parts, unless compression is off. */
struct overhead {
    struct space fixed;    /* the empty dataset, dnodes and directories */
    struct space roots;    /* one indirect block for each file of several blocks */
    struct space indirect; /* all of the files' indirect blocks, with the roots */
};

/** The totals for each pool, with the indirect blocks of the job's archive. */
void metadata_total(const struct metadata *metadata, struct overhead overheads[POOLS_MOST]);
