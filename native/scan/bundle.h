/* A sparse bundle: a folder whose files, the bands, each hold one stretch of a disk. */
#pragma once

#include "bands/info.h"

#include <stdbool.h>
#include <stddef.h>

/** Whether the folder is a sparse bundle, and if so its geometry. An encrypted one is refused by name. */
bool bundle_inspect(const char *path, struct info *geometry);

/** Read up to `size` bytes of the disk, and return how many. What no band holds is zeros. */
size_t bundle_read(const char *path, struct info geometry, unsigned char *buffer, uint64_t offset,
                   size_t size);
