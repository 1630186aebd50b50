/* Apple File System Reference, "Encryption". It leaves out the fields of a wrapped key, which are as
 * libfsapfs's description of the format gives them. */
#include "scan/apfs_keys.h"

#include <inttypes.h>

enum { CONTAINER_UUID = 72, CONTAINER_KEYBAG = 1296, VOLUME_UUID = 240, UUID_SIZE = 16 };
enum { VOLUME_FLAGS = 264, HAS_ONE_KEY = 8 };

/* kb_locker_t, after an object's header, and keybag_entry_t. */
enum { ENTRY_COUNT = 34, FIRST_ENTRY = 48, ENTRY_TAG = 16, ENTRY_SIZE = 18, ENTRY_DATA = 24 };
enum { VOLUME_KEY = 2, UNLOCK_RECORD = 3, LARGEST_KEYBAG = 65536 };

/* The tags of a wrapped key, which is in DER. */
enum { SEQUENCE = 0x30, BLOB = 0xa3, FLAGS = 0x82, WRAPPED = 0x83, ROUNDS = 0x84, SALT = 0x85 };
enum { FROM_CORE_STORAGE = 2, MOST_ROUNDS = 1 << 25 };

/* The keybag in this range of blocks, which is encrypted with its owner's UUID. Empty if there is none. */
static struct bytes read_keybag(const struct apfs_checkpoint *checkpoint, struct bytes range,
                                struct bytes uuid, unsigned char *buffer) {
    uint64_t blocks = range.size ? le64(range, 8) : 0;
    if (!blocks || blocks > LARGEST_KEYBAG / checkpoint->block_size) {
        return (struct bytes){buffer, 0};
    }
    uint64_t offset = reader_offset(checkpoint->reader, le64(range, 0), checkpoint->block_size);
    struct bytes bag = {buffer, (size_t)blocks * checkpoint->block_size};
    memcpy(buffer, reader_read(checkpoint->reader, offset, bag.size).data, bag.size);
    if (!apfs_object_is_intact(bag)) {
        unsigned char key[CIPHER_KEY];
        memcpy(key, uuid.data, UUID_SIZE);
        memcpy(key + UUID_SIZE, uuid.data, UUID_SIZE);
        cipher_decrypt(key, offset / CIPHER_SECTOR, buffer, bag.size);
    }
    return (struct bytes){buffer, apfs_object_is_intact(bag) ? bag.size : 0};
}

/* The data of the entry with this tag, after `skipped` such entries. With a `uuid`, only of that owner. */
static struct bytes entry_of(struct bytes bag, unsigned tag, const unsigned char *uuid, size_t skipped) {
    size_t count = bag.size ? le16(bag, ENTRY_COUNT) : 0;
    for (size_t offset = FIRST_ENTRY; count--;) {
        struct bytes data = bytes_part(bag, offset + ENTRY_DATA, le16(bag, offset + ENTRY_SIZE));
        bool is_owners = !uuid || bytes_match(bag, offset, uuid, UUID_SIZE);
        if (is_owners && le16(bag, offset + ENTRY_TAG) == tag && !skipped--) {
            return data;
        }
        offset += (ENTRY_DATA + data.size + 15) / 16 * 16;
    }
    return (struct bytes){bag.data, 0};
}

static uint64_t number_in(struct bytes digits) {
    uint64_t number = 0;
    for (size_t i = 0; i < digits.size; i++) {
        number = number << 8 | digits.data[i];
    }
    return number;
}

/* The content of the field with this tag, or nothing. A length of 128 or more comes after its own size. */
static struct bytes field_of(struct bytes fields, uint8_t tag) {
    while (fields.size) {
        size_t length = byte_at(fields, 1), digits = length & 0x80 ? length & 0x7f : 0;
        length = digits ? (size_t)number_in(bytes_part(fields, 2, digits)) : length;
        struct bytes content = bytes_part(fields, 2 + digits, length);
        if (byte_at(fields, 0) == tag) {
            return content;
        }
        fields = bytes_from(fields, 2 + digits + length);
    }
    return fields;
}

static struct bytes blob_field(struct bytes entry, uint8_t tag) {
    return field_of(field_of(field_of(entry, SEQUENCE), BLOB), tag);
}

static bool unwrap(const unsigned char *with, struct bytes entry, unsigned char *key) {
    struct bytes wrapped = blob_field(entry, WRAPPED);
    return wrapped.size == CIPHER_WRAPPED_KEY && cipher_unwrap(with, wrapped.data, key);
}

/* Each user, and the recovery key, has a record. It wraps the key that wraps the volume's. */
static bool try_records(struct bytes records, struct bytes wrapped_key, const char *passphrase,
                        unsigned char *key) {
    struct bytes record;
    for (size_t i = 0; (record = entry_of(records, UNLOCK_RECORD, NULL, i)).size; i++) {
        unsigned char derived[CIPHER_KEY], wrapping[CIPHER_KEY];
        uint64_t rounds = number_in(blob_field(record, ROUNDS));
        if (rounds && rounds <= MOST_ROUNDS) {
            cipher_derive(passphrase, blob_field(record, SALT), (unsigned)rounds, derived);
            if (unwrap(derived, record, wrapping) && unwrap(wrapping, wrapped_key, key)) {
                return true;
            }
        }
    }
    return false;
}

void apfs_unlock(const struct apfs_checkpoint *checkpoint, struct bytes container, struct bytes superblock,
                 const char *passphrase, struct volume *volume, unsigned char *key) {
    if (!cipher_load()) {
        volume->refusal = "It is encrypted, and this machine lacks OpenSSL's libcrypto. Install OpenSSL.";
        return;
    }
    unsigned char buffers[2][LARGEST_KEYBAG];
    struct bytes uuid = bytes_part(superblock, VOLUME_UUID, UUID_SIZE);
    struct bytes keys = read_keybag(checkpoint, bytes_from(container, CONTAINER_KEYBAG),
                                    bytes_part(container, CONTAINER_UUID, UUID_SIZE), buffers[0]);
    struct bytes place = entry_of(keys, UNLOCK_RECORD, uuid.data, 0);
    struct bytes records = read_keybag(checkpoint, place, uuid, buffers[1]);
    struct bytes wrapped_key = entry_of(keys, VOLUME_KEY, uuid.data, 0);
    struct bytes flags = blob_field(wrapped_key, FLAGS);
    if (!records.size || !flags.size || !(le64(superblock, VOLUME_FLAGS) & HAS_ONE_KEY)) {
        volume->refusal = "It is encrypted, and its keys are damaged or are held by a Mac's own hardware, as "
                          "those of an internal disk are. Only that Mac can read it.";
    } else if (byte_at(flags, 0) & FROM_CORE_STORAGE) {
        volume->refusal = "It is encrypted with the shorter keys of Core Storage, from which it was "
                          "converted, and those cannot be unlocked here.";
    } else if (!passphrase || !try_records(records, wrapped_key, passphrase, key)) {
        volume->is_locked = true;
        volume->refusal = passphrase ? "It is encrypted, and that passphrase does not unlock it."
                                     : "It is encrypted. Type its passphrase, or give it on stdin.";
    }
}
