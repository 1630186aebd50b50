/* Enumerating a volume in memory as fs-walk would on the disk, and noting which nodes a driver would read. */
#pragma once

#include "scan/trace.h"
#include "scan/volume.h"

/** As fs-walk counts: each name of a hard link counts, and the top folder does not. */
struct totals {
    uint64_t files;
    uint64_t dirs;
    uint64_t bytes;
    uint64_t used; /* as du counts: the bytes of the files' blocks, with each file once */
};

enum { WALK_LARGEST = 10 };

struct walked {
    struct totals totals;
    trace reads;
    /* The folders that use the most space, largest first, but for those with nine tenths in one subfolder. */
    struct large_folder {
        char *path; /* NULL after the last */
        uint64_t used;
    } largest[WALK_LARGEST];
};

struct walk_options {
    const char *top;   /* the folder to enumerate, from the root */
    bool as_linux;     /* take the order, and make the further look-ups, of Linux's drivers */
    bool with_private; /* include the file system's own files */
    bool links_once;   /* give a folder with several names to `on_path` under only the first */
    uint64_t cache_bytes; /* how much of the nodes the driver holds, or 0 for all */
    void (*on_path)(void *context, const char *path, const struct inode *inode); /* may be NULL */
    void *context;
};

/**
 * Walk depth first: list a folder, get the attributes of its files, and then enter its subfolders in turn.
 * The reads leave out those of mounting, and enter a folder with several names once. False if there is no
 * `top`. `walked` must be zeroed.
 */
bool walk_volume(const struct volume *volume, const struct walk_options *options, struct walked *walked);

void walk_free(struct walked *walked);
