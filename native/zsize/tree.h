/* The files that a dataset would hold. Memory grows with their number and their holes, not their bytes. */
#pragma once

#include "mail/source.h"
#include "zsize/omitted.h"

/** Bytes of a file that are not a hole. */
struct extent {
    uint64_t start;
    uint64_t end;
};

/** A file, or a message of a split mbox. */
struct file {
    struct mail_message range;
    struct extent *extents; /* in order, and ending with an empty one; NULL if the file has no hole */
};

/** Start it as `{0}`. */
struct tree {
    struct file *files;
    uint64_t file_count;
    uint64_t capacity;
    uint64_t bytes;      /* the files' lengths */
    uint64_t hole_bytes; /* the part of those that is never read */
    bool holes_unsought; /* some files may have more */
    uint64_t folders;
    uint64_t others;     /* symbolic links, FIFOs, sockets and devices */
    uint64_t hard_links; /* names beyond each file's first */
    uint64_t ignored;    /* what the mail study's rules pass over */
    uint64_t vanished;   /* deleted while being listed */
    struct omission omissions[REASONS];
};

/** Add a file, and copy its path. The messages of an mbox must come in order. */
void tree_add(struct tree *tree, const struct mail_message *range);

/** Ask the file system for the holes of the file that was added last. */
void tree_find_holes(struct tree *tree);

/** Free the files. */
void tree_free(struct tree *tree);
