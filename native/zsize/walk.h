/*
 * Listing what a copy of some paths would put on ZFS: every file, folder and link, hidden or not.
 *
 *   - A file with several names counts once. Symbolic links below a path are not followed.
 *   - Snapshots under .zfs, other file systems, what is in the cloud and what cannot be read are left out,
 *     and noted.
 *   - In a Maildir (a folder with all of cur/, new/ and tmp/) renames are followed, and tmp/ is left out,
 *     and noted.
 */
#pragma once

#include "zsize/metadata.h"
#include "zsize/tree.h"

/** How to walk. */
struct walk_options {
    const char *exclude; /* shell patterns, one a line; NULL for none */
    bool cross_mounts;
    bool split_mbox;
    bool xattr_dir; /* each extended attribute is a file */
};

/** Add `paths`, which ends with NULL, to the tree and the metadata. Exits if they hold nothing. */
void walk_paths(char **paths, const struct walk_options *options, struct tree *tree,
                struct metadata *metadata);
