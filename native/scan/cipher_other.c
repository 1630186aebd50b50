/* OpenSSL's libcrypto, on Linux and FreeBSD. */
#include "lib/fail.h"
#include "scan/cipher.h"

#include <dlfcn.h>

static const char *const LIBRARIES[] = {"libcrypto.so.3",  "libcrypto.so.1.1", "libcrypto.so.35",
                                        "libcrypto.so.30", "libcrypto.so.111", "libcrypto.so"};

static void *(*new_context)(void);
static const void *(*aes_128)(void), *(*aes_256)(void), *(*sha256)(void);
static int (*start)(void *context, const void *cipher, void *engine, const void *key, const void *vector,
                    int encrypt);
static int (*transform)(void *context, void *out, const void *in, unsigned size);
static int (*derive)(const char *passphrase, int length, const void *salt, int salt_size, int rounds,
                     const void *digest, int key_size, void *key);

bool cipher_load(void) {
    void *library = NULL;
    for (size_t i = 0; !library && i < sizeof LIBRARIES / sizeof *LIBRARIES; i++) {
        library = dlopen(LIBRARIES[i], RTLD_NOW);
    }
    return library && (new_context = dlsym(library, "EVP_CIPHER_CTX_new")) &&
           (aes_128 = dlsym(library, "EVP_aes_128_ecb")) && (aes_256 = dlsym(library, "EVP_aes_256_ecb")) &&
           (sha256 = dlsym(library, "EVP_sha256")) && (start = dlsym(library, "EVP_CipherInit_ex")) &&
           (transform = dlsym(library, "EVP_Cipher")) && (derive = dlsym(library, "PKCS5_PBKDF2_HMAC"));
}

/* Choosing a cipher takes longer than a sector does, so each size of key keeps its context. */
void cipher_aes(struct bytes key, bool encrypt, unsigned char *data, size_t size) {
    static void *contexts[2];
    bool is_long = key.size == CIPHER_KEY;
    const void *cipher = NULL;
    if (!contexts[is_long]) {
        contexts[is_long] = new_context();
        cipher = is_long ? aes_256() : aes_128();
    }
    if (!contexts[is_long] || !start(contexts[is_long], cipher, NULL, key.data, NULL, encrypt) ||
        transform(contexts[is_long], data, data, (unsigned)size) <= 0) {
        fail("OpenSSL failed at AES");
    }
}

void cipher_derive(const char *passphrase, struct bytes salt, unsigned rounds, unsigned char *key) {
    int length = (int)strlen(passphrase);
    if (!derive(passphrase, length, salt.data, (int)salt.size, (int)rounds, sha256(), CIPHER_KEY, key)) {
        fail("OpenSSL failed at PBKDF2");
    }
}
