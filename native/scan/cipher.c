/* Key wrapping and XTS. CommonCrypto has no public XTS, and a keybag's key has equal halves, which
 * OpenSSL's XTS may refuse. */
#include "scan/cipher.h"

enum { AES_BLOCK = 16, HALF = AES_BLOCK / 2 };

bool cipher_unwrap(const unsigned char *with, const unsigned char *wrapped, unsigned char *key) {
    enum { PARTS = CIPHER_KEY / HALF, PASSES = 6 };
    unsigned char block[AES_BLOCK];
    memcpy(block, wrapped, HALF);
    memcpy(key, wrapped + HALF, CIPHER_KEY);
    for (unsigned step = PASSES * PARTS; step > 0; step--) {
        unsigned char *part = key + (step - 1) % PARTS * HALF;
        block[HALF - 1] ^= step;
        memcpy(block + HALF, part, HALF);
        cipher_aes((struct bytes){with, CIPHER_KEY}, false, block, AES_BLOCK);
        memcpy(part, block + HALF, HALF);
    }
    return memcmp(block, "\xa6\xa6\xa6\xa6\xa6\xa6\xa6\xa6", HALF) == 0;
}

/* Each block's mask is twice the one before (IEEE 1619). Like the disk, the machine is little-endian. */
static void apply_masks(const uint64_t tweak[2], unsigned char *data, size_t size) {
    uint64_t low = tweak[0], high = tweak[1], block[2];
    for (size_t offset = 0; offset < size; offset += AES_BLOCK) {
        memcpy(block, data + offset, AES_BLOCK);
        memcpy(data + offset, (uint64_t[]){block[0] ^ low, block[1] ^ high}, AES_BLOCK);
        uint64_t carry = high >> 63;
        high = high << 1 | low >> 63;
        low = low << 1 ^ carry * 0x87;
    }
}

void cipher_decrypt(const unsigned char *key, uint64_t sector, unsigned char *data, size_t size) {
    for (size_t offset = 0; offset < size; offset += CIPHER_SECTOR, sector++) {
        size_t part = size - offset < CIPHER_SECTOR ? size - offset : CIPHER_SECTOR;
        uint64_t tweak[2] = {sector, 0};
        cipher_aes((struct bytes){key + AES_BLOCK, AES_BLOCK}, true, (unsigned char *)tweak, AES_BLOCK);
        apply_masks(tweak, data + offset, part);
        cipher_aes((struct bytes){key, AES_BLOCK}, false, data + offset, part);
        apply_masks(tweak, data + offset, part);
    }
}
