/* CommonCrypto, which is part of every program on a Mac. */
#include "lib/fail.h"
#include "scan/cipher.h"

#include <dlfcn.h>

enum { ENCRYPT = 0, DECRYPT = 1, AES = 0, ECB = 2, PBKDF2 = 2, HMAC_SHA256 = 3 };

static int32_t (*transform)(uint32_t operation, uint32_t algorithm, uint32_t options, const void *key,
                            size_t key_size, const void *vector, const void *in, size_t size, void *out,
                            size_t room, size_t *written);
static int (*derive)(uint32_t algorithm, const char *passphrase, size_t length, const uint8_t *salt,
                     size_t salt_size, uint32_t function, unsigned rounds, uint8_t *key, size_t key_size);

bool cipher_load(void) {
    return (transform = dlsym(RTLD_DEFAULT, "CCCrypt")) &&
           (derive = dlsym(RTLD_DEFAULT, "CCKeyDerivationPBKDF"));
}

void cipher_aes(struct bytes key, bool encrypt, unsigned char *data, size_t size) {
    uint32_t operation = encrypt ? ENCRYPT : DECRYPT;
    size_t written;
    if (transform(operation, AES, ECB, key.data, key.size, NULL, data, size, data, size, &written)) {
        fail("CommonCrypto failed at AES");
    }
}

void cipher_derive(const char *passphrase, struct bytes salt, unsigned rounds, unsigned char *key) {
    size_t length = strlen(passphrase);
    if (derive(PBKDF2, passphrase, length, salt.data, salt.size, HMAC_SHA256, rounds, key, CIPHER_KEY)) {
        fail("CommonCrypto failed at PBKDF2");
    }
}
