/* What files are for, judged by how they begin. Names play no part. */
#pragma once

#include "zsize/tree.h"

/**
 * Print a `content` line for a sample of a few thousand files: the path, the workload, and the bytes that it
 * stands for. The first large file of each folder is always among them, so that no database is missed.
 */
void content_report(const struct tree *tree);
