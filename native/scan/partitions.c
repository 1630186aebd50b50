/* MBR and GUID maps follow chapter 5 of the UEFI specification; Apple's, Inside Macintosh: Devices. */
#include "scan/partitions.h"

#include <inttypes.h>
#include <stdio.h>

/* Partition types as they are stored. All of Apple's share their last ten bytes. */
#define APPLE_GUID "\xaa\x11\xaa\x11\x00\x30\x65\x43\xec\xac"
#define APFS_GUID "\xef\x57\x34\x7c\x00\x00" APPLE_GUID
#define HFS_GUID "\x00\x53\x46\x48\x00\x00" APPLE_GUID
#define CORE_STORAGE_GUID "\x72\x6f\x74\x53\x67\x61" APPLE_GUID

enum { HFS_HEADER = 1024, MOST_PARTITIONS = 256 };

static void add(partition_list *found, struct image *image, struct partition partition) {
    uint64_t end = image_size(image);
    if (partition.offset > end || partition.size > end - partition.offset) {
        if (!damage_lenient) {
            fail("%s ends before its partition does, so it was cut short. Copy it again.", image_path(image));
        }
        damage_warn("ends %" PRIu64 " bytes before its partition does. Any file's data there is missing.",
                    partition.offset + partition.size - end);
    }
    *ARRAY_ADD(found) = partition;
}

/* Add the file system that starts at `offset`, and say whether there is one. */
static bool probe(partition_list *found, struct image *image, uint64_t offset, uint64_t size) {
    struct bytes start = image_read(image, offset, HFS_HEADER + 512);
    if (BYTES_HAVE(start, 32, "NXSB")) {
        add(found, image, (struct partition){PARTITION_APFS, offset, size});
    } else if (BYTES_HAVE(start, HFS_HEADER, "H+") || BYTES_HAVE(start, HFS_HEADER, "HX")) {
        add(found, image, (struct partition){PARTITION_HFS, offset, size});
    } else if (BYTES_HAVE(start, HFS_HEADER, "BD")) {
        /* Older disks wrap HFS+ in an HFS volume (TN1150, "HFS Wrapper"). */
        enum { BLOCK_SIZE = 20, FIRST_SECTOR = 28, SIGNATURE = 124, START = 126, COUNT = 128 };
        struct bytes wrapper = bytes_from(start, HFS_HEADER);
        if (!BYTES_HAVE(wrapper, SIGNATURE, "H+")) {
            add(found, image, (struct partition){PARTITION_CLASSIC_HFS, offset, size});
            return true;
        }
        uint64_t block = be32(wrapper, BLOCK_SIZE);
        uint64_t inner = offset + be16(wrapper, FIRST_SECTOR) * 512u + be16(wrapper, START) * block;
        add(found, image, (struct partition){PARTITION_HFS, inner, be16(wrapper, COUNT) * block});
    } else if (BYTES_HAVE(start, 88, "CS") && BYTES_HAVE(start, 8, "\1\0")) {
        add(found, image, (struct partition){PARTITION_CORE_STORAGE, offset, size});
    } else {
        return false;
    }
    return true;
}

static void lost_signature(uint64_t offset) {
    DAMAGE_MINOR("It is left out.", "the partition at byte %" PRIu64 " has lost its file system's signature",
                 offset);
}

static uint32_t crc32_of(struct bytes bytes) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < bytes.size; i++) {
        crc ^= bytes.data[i];
        for (int bit = 0; bit < 8; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
        }
    }
    return ~crc;
}

static uint64_t in_bytes(uint64_t sectors, uint64_t sector_size) {
    if (sectors > (UINT64_MAX >> 2) / sector_size) {
        damage_found("its partition map names sector %" PRIu64, sectors);
    }
    return sectors * sector_size;
}

static void take_guid_entry(partition_list *found, struct image *image, struct bytes entry, size_t sector) {
    enum { FIRST = 32, LAST = 40 };
    if (!le64(entry, 0) && !le64(entry, 8)) {
        return;
    }
    uint64_t offset = in_bytes(le64(entry, FIRST), sector);
    uint64_t size = in_bytes(le64(entry, LAST) + 1 - le64(entry, FIRST), sector);
    if (BYTES_HAVE(entry, 0, CORE_STORAGE_GUID)) {
        add(found, image, (struct partition){PARTITION_CORE_STORAGE, offset, size});
    } else if (!probe(found, image, offset, size) &&
               (BYTES_HAVE(entry, 0, APFS_GUID) || BYTES_HAVE(entry, 0, HFS_GUID))) {
        lost_signature(offset);
    }
}

static bool read_guid_map(partition_list *found, struct image *image, size_t sector) {
    enum { TABLE = 72, COUNT = 80, ENTRY_SIZE = 84, TABLE_CRC = 88, HEADER_SIZE = 92 };
    struct bytes header = image_read(image, sector, HEADER_SIZE);
    if (!BYTES_HAVE(header, 0, "EFI PART")) {
        return false;
    }
    size_t count = le32(header, COUNT), entry_size = le32(header, ENTRY_SIZE);
    uint32_t crc = le32(header, TABLE_CRC);
    if (entry_size < 128 || count > IMAGE_LARGEST_READ / entry_size) {
        damage_found("its partition map has %zu entries of %zu bytes", count, entry_size);
    }
    struct bytes table = image_read(image, in_bytes(le64(header, TABLE), sector), count * entry_size);
    /* Each file system vouches for itself, so those that the map still leads to can be read. */
    if (crc32_of(table) != crc) {
        fprintf(stderr, "%s: the partition map of %s has a wrong checksum, so a volume may be missing.\n",
                fail_program, image_path(image));
    }
    table.data = memcpy(must_calloc(table.size, 1), table.data, table.size);
    for (size_t i = 0; i < count; i++) {
        take_guid_entry(found, image, bytes_part(table, i * entry_size, entry_size), sector);
    }
    free((void *)table.data);
    return true;
}

static bool read_apple_map(partition_list *found, struct image *image, size_t sector) {
    enum { COUNT = 4, FIRST = 8, LENGTH = 12, TYPE = 48 };
    struct bytes entry = image_read(image, sector, 512);
    if (!BYTES_HAVE(entry, 0, "PM\0\0")) {
        return false;
    }
    uint32_t count = be32(entry, COUNT);
    for (uint32_t number = 1; number <= count; number++) {
        entry = image_read(image, number * sector, 512);
        if (count > MOST_PARTITIONS || !BYTES_HAVE(entry, 0, "PM") || be32(entry, COUNT) != count) {
            damage_found("entry %" PRIu32 " of its partition map is not valid", number);
        }
        uint64_t offset = in_bytes(be32(entry, FIRST), sector), size = in_bytes(be32(entry, LENGTH), sector);
        bool expected = BYTES_HAVE(entry, TYPE, "Apple_HFS") || BYTES_HAVE(entry, TYPE, "Apple_APFS");
        /* Free space may still start with a file system that was deleted. */
        if (!BYTES_HAVE(entry, TYPE, "Apple_Free") && !probe(found, image, offset, size) && expected) {
            lost_signature(offset);
        }
    }
    return true;
}

/* An extended partition is a chain of further tables. Each counts its own partition from itself, and the next
 * table from the first of the chain. */
static void read_mbr(partition_list *found, struct image *image, size_t sector) {
    enum { ENTRIES = 446, ENTRY_SIZE = 16, TYPE = 4, FIRST = 8, LENGTH = 12, SIGNATURE = 510 };
    uint64_t table = 0, chain = 0;
    for (size_t tables = 0; tables < MOST_PARTITIONS; tables++) {
        struct bytes stored = image_read(image, table, 512);
        if (!BYTES_HAVE(stored, SIGNATURE, "\x55\xaa")) {
            return;
        }
        unsigned char entries[SIGNATURE - ENTRIES];
        memcpy(entries, stored.data + ENTRIES, sizeof entries);
        uint64_t next = 0;
        for (size_t i = 0; i < sizeof entries; i += ENTRY_SIZE) {
            struct bytes entry = {entries + i, ENTRY_SIZE};
            uint64_t offset = in_bytes(le32(entry, FIRST), sector);
            uint8_t type = byte_at(entry, TYPE);
            if (type == 0x05 || type == 0x0f || type == 0x85) {
                next = chain + offset;
            } else if (type) {
                probe(found, image, table + offset, in_bytes(le32(entry, LENGTH), sector));
            }
        }
        if (next <= table) {
            return;
        }
        table = next;
        chain = chain ? chain : next;
    }
}

partition_list partitions_find(struct image *image) {
    partition_list found = {0};
    bool mapped = read_guid_map(&found, image, 512) || read_guid_map(&found, image, 4096);
    for (size_t sector = 512; !mapped && sector <= 4096; sector *= 2) {
        mapped = read_apple_map(&found, image, sector);
    }
    /* An MBR does not say how large its sectors are. */
    for (size_t sector = 512; !mapped && sector <= 4096; sector *= 8) {
        read_mbr(&found, image, sector);
        mapped = found.count > 0;
    }
    if (!mapped) {
        probe(&found, image, 0, image_size(image));
    }
    return found;
}
