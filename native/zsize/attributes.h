/*
 * Where ZFS keeps extended attributes and ACLs.
 *
 * With xattr=sa a file's attributes are packed into one list, which goes into its dnode or else into a spill
 * block. With xattr=dir, and for those too large for the list, each is a file in a hidden folder.
 */
#pragma once

#include "zsize/metadata.h"
#include "zsize/tree.h"

/** Add those of a file or folder to the tree and the metadata. One thread only. */
void attributes_add(const char *path, bool xattr_dir, struct tree *tree, struct metadata *metadata);
