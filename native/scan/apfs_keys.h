/* From a passphrase to the key of an APFS volume that is encrypted in software. */
#pragma once

#include "scan/apfs_object.h"
#include "scan/cipher.h"
#include "scan/volume.h"

/**
 * Fill in `key`, given the superblocks of the container and of the volume. Otherwise set the volume's
 * `refusal`, and `is_locked` if another passphrase may open it. `passphrase` may be NULL.
 */
void apfs_unlock(const struct apfs_checkpoint *checkpoint, struct bytes container, struct bytes superblock,
                 const char *passphrase, struct volume *volume, unsigned char *key);
