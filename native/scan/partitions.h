/* Finding the file systems of an image: bare, or behind a GUID, Apple or MBR partition map. */
#pragma once

#include "scan/array.h"
#include "scan/image.h"

enum partition_kind { PARTITION_APFS, PARTITION_HFS, PARTITION_CLASSIC_HFS, PARTITION_CORE_STORAGE };

/** An APFS container or an HFS+ volume, and the bytes of the image that it may take. */
struct partition {
    enum partition_kind kind;
    uint64_t offset;
    uint64_t size;
};

typedef ARRAY(struct partition) partition_list;

/** The partitions that hold one of Apple's file systems, in the order of the map. */
partition_list partitions_find(struct image *image);
