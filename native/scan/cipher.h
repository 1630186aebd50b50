/* The ciphers of APFS, on the system's own AES: CommonCrypto on a Mac, and OpenSSL elsewhere. The library is
 * loaded at run time, so a target needs no headers. */
#pragma once

#include "scan/bytes.h"

enum { CIPHER_KEY = 32, CIPHER_WRAPPED_KEY = 40, CIPHER_SECTOR = 512 };

/** Load the library, which all the other functions need. False if the system has none. */
bool cipher_load(void);

/** Encrypt or decrypt whole blocks of 16 bytes in place, each on its own (ECB). */
void cipher_aes(struct bytes key, bool encrypt, unsigned char *data, size_t size);

/** The key of a passphrase, by PBKDF2 with HMAC-SHA-256. */
void cipher_derive(const char *passphrase, struct bytes salt, unsigned rounds, unsigned char *key);

/** Unwrap a key as in RFC 3394. False if `with` is not the key that wrapped it. */
bool cipher_unwrap(const unsigned char *with, const unsigned char *wrapped, unsigned char *key);

/** Decrypt whole blocks of 16 bytes in place by AES-XTS. They start where the sector `sector` does. */
void cipher_decrypt(const unsigned char *key, uint64_t sector, unsigned char *data, size_t size);
