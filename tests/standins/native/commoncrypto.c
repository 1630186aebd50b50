/* The two functions of a Mac's CommonCrypto that fs-scan uses, on OpenSSL. Other constants than those of
 * AES in ECB mode and of PBKDF2 with SHA-256 give kCCParamError. */
#include <stddef.h>
#include <stdint.h>

enum { PARAMETER_ERROR = -4300 };

void *EVP_CIPHER_CTX_new(void), *EVP_aes_128_ecb(void), *EVP_aes_256_ecb(void), *EVP_sha256(void);
int EVP_CipherInit(void *, const void *, const void *, const void *, int);
int EVP_Cipher(void *, void *, const void *, unsigned);
void EVP_CIPHER_CTX_free(void *);
int PKCS5_PBKDF2_HMAC(const char *, int, const void *, int, int, const void *, int, void *);

int32_t CCCrypt(uint32_t operation, uint32_t algorithm, uint32_t options, const void *key, size_t key_size,
                const void *vector, const void *in, size_t size, void *out, size_t room, size_t *written) {
    if (operation > 1 || algorithm != 0 || options != 2 || size % 16 || room < size) {
        return PARAMETER_ERROR;
    }
    void *context = EVP_CIPHER_CTX_new();
    EVP_CipherInit(context, key_size == 32 ? EVP_aes_256_ecb() : EVP_aes_128_ecb(), key, vector, !operation);
    EVP_Cipher(context, out, in, (unsigned)size);
    EVP_CIPHER_CTX_free(context);
    *written = size;
    return 0;
}

int CCKeyDerivationPBKDF(uint32_t algorithm, const char *passphrase, size_t length, const uint8_t *salt,
                         size_t salt_size, uint32_t function, unsigned rounds, uint8_t *key, size_t size) {
    if (algorithm != 2 || function != 3) {
        return PARAMETER_ERROR;
    }
    PKCS5_PBKDF2_HMAC(passphrase, (int)length, salt, (int)salt_size, (int)rounds, EVP_sha256(), (int)size, key);
    return 0;
}
