#include "lib/codec.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* One function of a library, and where to keep its address. */
struct symbol {
    const char *name;
    void *slot;
};

struct codec {
    enum codec_kind kind;
    int level;
    void *encoder;
    void *decoder;
};

typedef size_t transform(struct codec *codec, const void *in, size_t size, void *out, size_t capacity);

static bool allocate(struct codec *codec, size_t encoder_size, size_t decoder_size) {
    codec->encoder = calloc(1, encoder_size + 1);
    codec->decoder = calloc(1, decoder_size + 1);
    return codec->encoder && codec->decoder;
}

static void release(struct codec *codec) {
    free(codec->encoder);
    free(codec->decoder);
}

/* zlib */

enum { ZLIB_OK = 0, ZLIB_STREAM_END = 1, ZLIB_FINISH = 4 };

/* The layout of z_stream, which the library checks by size. */
struct zlib_stream {
    const void *next_in;
    unsigned avail_in;
    unsigned long total_in;
    void *next_out;
    unsigned avail_out;
    unsigned long total_out;
    void *message, *state, *allocate, *release, *opaque;
    int data_type;
    unsigned long adler, reserved;
};

static struct {
    const char *(*version)(void);
    int (*deflate_init)(struct zlib_stream *, int, const char *, int);
    int (*inflate_init)(struct zlib_stream *, const char *, int);
    int (*deflate)(struct zlib_stream *, int);
    int (*inflate)(struct zlib_stream *, int);
    int (*deflate_reset)(struct zlib_stream *);
    int (*inflate_reset)(struct zlib_stream *);
    int (*deflate_end)(struct zlib_stream *);
    int (*inflate_end)(struct zlib_stream *);
} zlib;

static const struct symbol zlib_symbols[] = {
    {"zlibVersion", &zlib.version},
    {"deflateInit_", &zlib.deflate_init},
    {"inflateInit_", &zlib.inflate_init},
    {"deflate", &zlib.deflate},
    {"inflate", &zlib.inflate},
    {"deflateReset", &zlib.deflate_reset},
    {"inflateReset", &zlib.inflate_reset},
    {"deflateEnd", &zlib.deflate_end},
    {"inflateEnd", &zlib.inflate_end},
    {NULL, NULL},
};

static bool zlib_open(struct codec *codec) {
    int size = sizeof(struct zlib_stream);
    return allocate(codec, (size_t)size, (size_t)size) &&
           zlib.deflate_init(codec->encoder, codec->level, zlib.version(), size) == ZLIB_OK &&
           zlib.inflate_init(codec->decoder, zlib.version(), size) == ZLIB_OK;
}

static void zlib_close(struct codec *codec) {
    zlib.deflate_end(codec->encoder);
    zlib.inflate_end(codec->decoder);
    release(codec);
}

static size_t zlib_run(int (*step)(struct zlib_stream *, int), struct zlib_stream *stream, const void *in,
                       size_t size, void *out, size_t capacity) {
    stream->next_in = in;
    stream->avail_in = (unsigned)size;
    stream->next_out = out;
    stream->avail_out = (unsigned)capacity;
    return step(stream, ZLIB_FINISH) == ZLIB_STREAM_END ? stream->total_out : 0;
}

static size_t zlib_compress(struct codec *codec, const void *in, size_t size, void *out, size_t capacity) {
    zlib.deflate_reset(codec->encoder);
    return zlib_run(zlib.deflate, codec->encoder, in, size, out, capacity);
}

static size_t zlib_decompress(struct codec *codec, const void *in, size_t size, void *out, size_t capacity) {
    zlib.inflate_reset(codec->decoder);
    return zlib_run(zlib.inflate, codec->decoder, in, size, out, capacity);
}

/* LZ4 and LZ4HC */

#define LZ4_MISSING "liblz4 is missing; install liblz4 on FreeBSD, lz4 on macOS, or liblz4-1 on Debian"

static struct {
    int (*fast_state_size)(void);
    int (*hc_state_size)(void);
    int (*fast)(void *, const void *, void *, int, int, int);
    int (*hc)(void *, const void *, void *, int, int, int);
    int (*decompress)(const void *, void *, int, int);
} lz4;

static const struct symbol lz4_symbols[] = {
    {"LZ4_sizeofState", &lz4.fast_state_size},
    {"LZ4_sizeofStateHC", &lz4.hc_state_size},
    {"LZ4_compress_fast_extState", &lz4.fast},
    {"LZ4_compress_HC_extStateHC", &lz4.hc},
    {"LZ4_decompress_safe", &lz4.decompress},
    {NULL, NULL},
};

static bool lz4_open(struct codec *codec) {
    return allocate(codec, (size_t)(codec->kind == CODEC_LZ4 ? lz4.fast_state_size : lz4.hc_state_size)(), 0);
}

static size_t lz4_compress(struct codec *codec, const void *in, size_t size, void *out, size_t capacity) {
    int written = (codec->kind == CODEC_LZ4 ? lz4.fast : lz4.hc)(codec->encoder, in, out, (int)size,
                                                                 (int)capacity, codec->level);
    return written > 0 ? (size_t)written : 0;
}

static size_t lz4_decompress(struct codec *codec, const void *in, size_t size, void *out, size_t capacity) {
    (void)codec;
    int written = lz4.decompress(in, out, (int)size, (int)capacity);
    return written > 0 ? (size_t)written : 0;
}

/* zstd */

static struct {
    void *(*new_encoder)(void);
    void *(*new_decoder)(void);
    size_t (*free_encoder)(void *);
    size_t (*free_decoder)(void *);
    size_t (*compress)(void *, void *, size_t, const void *, size_t, int);
    size_t (*decompress)(void *, void *, size_t, const void *, size_t);
    unsigned (*is_error)(size_t);
} zstd;

static const struct symbol zstd_symbols[] = {
    {"ZSTD_createCCtx", &zstd.new_encoder},
    {"ZSTD_createDCtx", &zstd.new_decoder},
    {"ZSTD_freeCCtx", &zstd.free_encoder},
    {"ZSTD_freeDCtx", &zstd.free_decoder},
    {"ZSTD_compressCCtx", &zstd.compress},
    {"ZSTD_decompressDCtx", &zstd.decompress},
    {"ZSTD_isError", &zstd.is_error},
    {NULL, NULL},
};

static bool zstd_open(struct codec *codec) {
    codec->encoder = zstd.new_encoder();
    codec->decoder = zstd.new_decoder();
    return codec->encoder && codec->decoder;
}

static void zstd_close(struct codec *codec) {
    zstd.free_encoder(codec->encoder);
    zstd.free_decoder(codec->decoder);
}

static size_t zstd_compress(struct codec *codec, const void *in, size_t size, void *out, size_t capacity) {
    size_t written = zstd.compress(codec->encoder, out, capacity, in, size, codec->level);
    return zstd.is_error(written) ? 0 : written;
}

static size_t zstd_decompress(struct codec *codec, const void *in, size_t size, void *out, size_t capacity) {
    size_t written = zstd.decompress(codec->decoder, out, capacity, in, size);
    return zstd.is_error(written) ? 0 : written;
}

/* LZMA */

enum { LZMA_OK = 0, LZMA2_FILTER = 0x21, LZMA_MIN_DICTIONARY = 4096 };

/* Room for lzma_options_lzma, whose first member is the only one changed here. */
struct lzma_options {
    uint32_t dictionary_size;
    uint64_t rest[31];
};

struct lzma_filter {
    uint64_t id;
    struct lzma_options *options;
};

static struct {
    unsigned char (*preset)(struct lzma_options *, uint32_t);
    int (*encode)(const struct lzma_filter *, void *, const void *, size_t, void *, size_t *, size_t);
    int (*decode)(const struct lzma_filter *, void *, const void *, size_t *, size_t, void *, size_t *,
                  size_t);
} lzma;

static const struct symbol lzma_symbols[] = {
    {"lzma_lzma_preset", &lzma.preset},
    {"lzma_raw_buffer_encode", &lzma.encode},
    {"lzma_raw_buffer_decode", &lzma.decode},
    {NULL, NULL},
};

static bool lzma_open(struct codec *codec) {
    return allocate(codec, sizeof(struct lzma_options), 0) &&
           !lzma.preset(codec->encoder, (uint32_t)codec->level);
}

/* Clearing a preset's dictionary of many megabytes would cost more than coding a small block. */
static struct lzma_options lzma_options_for(const struct codec *codec, size_t block) {
    struct lzma_options options = *(struct lzma_options *)codec->encoder;
    if (block < options.dictionary_size) {
        options.dictionary_size = block < LZMA_MIN_DICTIONARY ? LZMA_MIN_DICTIONARY : (uint32_t)block;
    }
    return options;
}

static size_t lzma_compress(struct codec *codec, const void *in, size_t size, void *out, size_t capacity) {
    struct lzma_options options = lzma_options_for(codec, size);
    struct lzma_filter chain[] = {{LZMA2_FILTER, &options}, {UINT64_MAX, NULL}};
    size_t written = 0;
    return lzma.encode(chain, NULL, in, size, out, &written, capacity) == LZMA_OK ? written : 0;
}

static size_t lzma_decompress(struct codec *codec, const void *in, size_t size, void *out, size_t capacity) {
    struct lzma_options options = lzma_options_for(codec, capacity);
    struct lzma_filter chain[] = {{LZMA2_FILTER, &options}, {UINT64_MAX, NULL}};
    size_t consumed = 0;
    size_t written = 0;
    return lzma.decode(chain, NULL, in, &consumed, size, out, &written, capacity) == LZMA_OK ? written : 0;
}

/* LZFSE and LZVN: macOS's libcompression, or else Apple's open-source implementation */

#define APPLE_MISSING "LZFSE and LZVN need a Mac, or Linux on the machine that runs the pipeline"

static struct {
    size_t (*encoder_size)(int);
    size_t (*decoder_size)(int);
    size_t (*encode)(void *, size_t, const void *, size_t, void *, int);
    size_t (*decode)(void *, size_t, const void *, size_t, void *, int);
} apple;

static const struct symbol apple_symbols[] = {
    {"compression_encode_scratch_buffer_size", &apple.encoder_size},
    {"compression_decode_scratch_buffer_size", &apple.decoder_size},
    {"compression_encode_buffer", &apple.encode},
    {"compression_decode_buffer", &apple.decode},
    {NULL, NULL},
};

typedef size_t open_source_transform(void *, size_t, const void *, size_t, void *);

static struct {
    size_t (*encoder_size)(void); /* enough for LZVN too */
    size_t (*decoder_size)(void);
    open_source_transform *encode_lzfse, *encode_lzvn, *decode;
} open_source;

static const struct symbol open_source_symbols[] = {
    {"lzfse_encode_scratch_size", &open_source.encoder_size},
    {"lzfse_decode_scratch_size", &open_source.decoder_size},
    {"lzfse_encode_buffer", &open_source.encode_lzfse},
    {"lzvn_encode_buffer", &open_source.encode_lzvn},
    {"lzfse_decode_buffer", &open_source.decode},
    {NULL, NULL},
};

/* Apple's header names only the first, but libcompression has both. */
static int apple_algorithm(const struct codec *codec) {
    return codec->kind == CODEC_LZFSE ? 0x801 : 0x900;
}

static bool apple_open(struct codec *codec) {
    int algorithm = apple_algorithm(codec);
    return apple.decode ? allocate(codec, apple.encoder_size(algorithm), apple.decoder_size(algorithm))
                        : allocate(codec, open_source.encoder_size(), open_source.decoder_size());
}

/* The open-source decoder takes LZVN only as a block of an LZFSE stream, with little-endian sizes. */
static size_t lzvn_as_stream(struct codec *codec, const void *in, size_t size, char *out, size_t capacity) {
    enum { HEADER = 12, END = 4 };
    if (capacity <= HEADER + END) {
        return 0;
    }
    size_t written = open_source.encode_lzvn(out + HEADER, capacity - HEADER - END, in, size, codec->encoder);
    memcpy(out, "bvxn", 4);
    memcpy(out + 4, (uint32_t[]){(uint32_t)size, (uint32_t)written}, 8);
    memcpy(out + HEADER + written, "bvx$", END);
    return written ? HEADER + written + END : 0;
}

static size_t apple_compress(struct codec *codec, const void *in, size_t size, void *out, size_t capacity) {
    if (apple.decode) {
        return apple.encode(out, capacity, in, size, codec->encoder, apple_algorithm(codec));
    }
    return codec->kind == CODEC_LZVN ? lzvn_as_stream(codec, in, size, out, capacity)
                                     : open_source.encode_lzfse(out, capacity, in, size, codec->encoder);
}

/* Unlike the others, Apple's decoders cut a block that does not fit down to `capacity`. */
static size_t apple_decompress(struct codec *codec, const void *in, size_t size, void *out, size_t capacity) {
    return apple.decode ? apple.decode(out, capacity, in, size, codec->decoder, apple_algorithm(codec))
                        : open_source.decode(out, capacity, in, size, codec->decoder);
}

/* LZO */

static struct {
    int (*compress)(const void *, size_t, void *, size_t *, void *);
    int (*decompress)(const void *, size_t, void *, size_t *, void *);
} lzo;

static const struct symbol lzo_symbols[] = {
    {"lzo1x_1_compress", &lzo.compress},
    {"lzo1x_decompress_safe", &lzo.decompress},
    {NULL, NULL},
};

static bool lzo_open(struct codec *codec) {
    return allocate(codec, 16384 * sizeof(void *), 0); /* LZO1X_1_MEM_COMPRESS */
}

static size_t lzo_compress(struct codec *codec, const void *in, size_t size, void *out, size_t capacity) {
    bool fits = capacity >= codec_bound(codec, size); /* The encoder itself never checks. */
    return fits && lzo.compress(in, size, out, &capacity, codec->encoder) == 0 ? capacity : 0;
}

static size_t lzo_decompress(struct codec *codec, const void *in, size_t size, void *out, size_t capacity) {
    return lzo.decompress(in, size, out, &capacity, codec->decoder) == 0 ? capacity : 0;
}

/* The interface */

static const struct driver {
    const char *name;
    int lowest, usual, highest;
    const struct symbol *symbols;
    bool (*open)(struct codec *);
    void (*close)(struct codec *);
    transform *compress, *decompress;
    const char *missing;
} drivers[CODEC_KINDS] = {
    [CODEC_ZLIB] = {"zlib", 1, 6, 9, zlib_symbols, zlib_open, zlib_close, zlib_compress,
                    zlib_decompress, "libz is not on this machine; install zlib"},
    [CODEC_LZ4] = {"lz4", 1, 1, 1, lz4_symbols, lz4_open, release, lz4_compress,
                   lz4_decompress, LZ4_MISSING},
    [CODEC_LZ4HC] = {"lz4hc", 1, 9, 12, lz4_symbols, lz4_open, release, lz4_compress,
                     lz4_decompress, LZ4_MISSING},
    [CODEC_ZSTD] = {"zstd", 1, 3, 22, zstd_symbols, zstd_open, zstd_close, zstd_compress,
                    zstd_decompress, "libzstd is not on this machine; install zstd"},
    [CODEC_LZMA] = {"lzma", 0, 6, 9, lzma_symbols, lzma_open, release, lzma_compress,
                    lzma_decompress, "liblzma is not on this machine; install xz"},
    [CODEC_LZFSE] = {"lzfse", 1, 1, 1, apple_symbols, apple_open, release, apple_compress,
                     apple_decompress, APPLE_MISSING},
    [CODEC_LZVN] = {"lzvn", 1, 1, 1, apple_symbols, apple_open, release, apple_compress,
                    apple_decompress, APPLE_MISSING},
    [CODEC_LZO] = {"lzo", 1, 1, 1, lzo_symbols, lzo_open, release, lzo_compress,
                   lzo_decompress, "lzo is timed on Linux, with liblzo2; install liblzo2-2 on Debian"},
};

static bool loaded[CODEC_KINDS];

static bool resolve(void *library, const struct symbol *symbol) {
    for (; symbol->name; symbol++) {
        void *address = dlsym(library, symbol->name);
        if (!address) {
            return false;
        }
        memcpy(symbol->slot, &address, sizeof address);
    }
    return true;
}

static void load_all(void) {
    for (enum codec_kind kind = 0; kind < CODEC_KINDS; kind++) {
        for (const char *const *name = codec_library_names(kind); *name && !loaded[kind]; name++) {
            void *library = dlopen(*name, RTLD_NOW | RTLD_LOCAL);
            loaded[kind] = library && resolve(library, drivers[kind].symbols);
        }
    }
}

void codec_use_open_source_lzfse(const char *path) {
    /* A Python module will do: its calls into Python are never made, so they are never bound. */
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    loaded[CODEC_LZFSE] = loaded[CODEC_LZVN] = library && resolve(library, open_source_symbols);
}

static bool has_level(enum codec_kind kind, long level) {
    return level >= drivers[kind].lowest && level <= drivers[kind].highest;
}

const char *codec_name(enum codec_kind kind) {
    return drivers[kind].name;
}

bool codec_parse(const char *text, enum codec_kind *kind, int *level) {
    size_t length = strcspn(text, "-");
    for (*kind = 0; *kind < CODEC_KINDS; (*kind)++) {
        const struct driver *driver = &drivers[*kind];
        if (strlen(driver->name) != length || strncmp(text, driver->name, length) != 0) {
            continue;
        }
        if (!text[length]) {
            *level = driver->usual;
            return true;
        }
        char *end;
        long number = strtol(text + length + 1, &end, 10);
        *level = (int)number;
        return end != text + length + 1 && !*end && has_level(*kind, number);
    }
    return false;
}

const char *codec_missing(enum codec_kind kind) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_all);
    return loaded[kind] ? NULL : drivers[kind].missing;
}

struct codec *codec_open(enum codec_kind kind, int level) {
    if (codec_missing(kind) || !(has_level(kind, level) || (kind == CODEC_ZSTD && level < 0))) {
        return NULL;
    }
    struct codec *codec = malloc(sizeof *codec);
    if (!codec) {
        return NULL;
    }
    *codec = (struct codec){.kind = kind, .level = level};
    if (!drivers[kind].open(codec)) {
        codec_close(codec);
        return NULL;
    }
    return codec;
}

void codec_close(struct codec *codec) {
    if (codec) {
        drivers[codec->kind].close(codec);
        free(codec);
    }
}

size_t codec_bound(const struct codec *codec, size_t size) {
    /* Above each library's own bound; zlib-ng's level 1 is the worst, at nine bits for eight. */
    return size + size / (codec->kind == CODEC_ZLIB || codec->kind == CODEC_LZO ? 7 : 128) + 512;
}

/* The libraries count in `int`, and no block needs more room than that. */
static size_t clamp(size_t capacity) {
    return capacity < INT32_MAX ? capacity : INT32_MAX;
}

size_t codec_compress(struct codec *codec, const void *in, size_t size, void *out, size_t capacity) {
    return size > CODEC_MAX_BLOCK ? 0 : drivers[codec->kind].compress(codec, in, size, out, clamp(capacity));
}

size_t codec_decompress(struct codec *codec, const void *in, size_t size, void *out, size_t capacity) {
    return size > INT32_MAX ? 0 : drivers[codec->kind].decompress(codec, in, size, out, clamp(capacity));
}
