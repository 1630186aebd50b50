#include "sample/rate.h"

#include "decmpfs/format.h"
#include "lib/codec.h"
#include "lib/fail.h"
#include "lib/os.h"

#include <string.h>

static void add_chunk(struct rate *rate, struct codec *codec, const unsigned char *chunk, size_t size,
                      const char *path) {
    static unsigned char packed[2 * DECMPFS_CHUNK];
    static unsigned char unpacked[DECMPFS_CHUNK];

    double start = os_now();
    size_t length = codec_compress(codec, chunk, size, packed, sizeof packed);
    if (!length || length >= size) {
        length = 0;
        memcpy(packed, chunk, size);
    }
    double middle = os_now();
    size_t restored = size;
    if (length) {
        restored = codec_decompress(codec, packed, length, unpacked, size);
    } else {
        memcpy(unpacked, packed, size);
    }
    rate->decompress_seconds += os_now() - middle;
    rate->compress_seconds += middle - start;
    rate->stored_bytes += length ? length : size;

    if (restored != size || memcmp(unpacked, chunk, size) != 0) {
        fail("the codec did not restore %s; check its library", path);
    }
}

struct rate rate_measure(struct codec *codec, struct whole input, const char *path) {
    struct rate rate = {0};
    for (size_t offset = 0; offset < input.size; offset += DECMPFS_CHUNK) {
        size_t left = input.size - offset;
        add_chunk(&rate, codec, input.data + offset, left < DECMPFS_CHUNK ? left : DECMPFS_CHUNK, path);
    }
    return rate;
}
