/* The files that a dataset would hold. Memory grows with their number and their holes, not their bytes. */
#pragma once

#include "mail/source.h"
#include "zsize/omitted.h"

/** Bytes of a file that are not a hole. */
struct extent {
    uint64_t start;
    uint64_t end;
};

/** A file, a message of a split mbox, or an extended attribute that ZFS keeps as a file. */
struct file {
    struct mail_message range;
    struct extent *extents; /* in order, and ending with an empty one; NULL if the file has no hole */
    char *attribute;        /* its name, if it is one */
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
    uint64_t attributes;
    uint64_t acls;
    uint64_t attribute_bytes;   /* of both */
    uint64_t attribute_files;   /* among `files` */
    uint64_t attribute_folders; /* the hidden ones that hold those */
    uint64_t ignored;    /* what the mail study's rules pass over */
    uint64_t vanished;   /* deleted while being listed */
    struct omission omissions[REASONS];
};

/** Add a file, and copy its path. The messages of an mbox must come in order. */
void tree_add(struct tree *tree, const struct mail_message *range);

/** Add an attribute of `path` as a file. Its length is not counted in `bytes`. */
void tree_add_attribute(struct tree *tree, const char *path, const char *name, uint64_t length);

/** Ask the file system for the holes of the file that was added last. */
void tree_find_holes(struct tree *tree);

/** Free the files. */
void tree_free(struct tree *tree);
