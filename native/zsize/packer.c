#include "zsize/packer.h"

#include "lib/fail.h"
#include "zsize/lz4.h"
#include "zsize/lzjb.h"
#include "zsize/zle.h"

#include <stdlib.h>

enum { EARLY_ABORT_LEVEL = 3, EARLY_ABORT_SIZE = 128 * 1024, PROBES = 2 };

struct packer {
    struct setting setting;
    struct codec *codec;
    struct packer *probes[PROBES]; /* the quick codecs that decide whether zstd is worth trying */
};

struct packer *packer_open(const struct setting *setting, enum era era) {
    struct packer *packer = must_calloc(1, sizeof *packer);
    packer->setting = *setting;
    if (setting->method == METHOD_LIBRARY && setting_can_be_timed(setting) &&
        !(packer->codec = codec_open(setting->kind, setting->level))) {
        fail("out of memory for %s; use fewer threads or settings", setting->name);
    }
    if (era >= ERA_2_2 && setting_uses(setting, CODEC_ZSTD) && setting->level >= EARLY_ABORT_LEVEL) {
        struct setting first = setting_first_present((const char *[]){"lz4", "lzjb"});
        struct setting second = setting_first_present((const char *[]){"zstd-1", "lzjb"});
        packer->probes[0] = packer_open(&first, era);
        packer->probes[1] = packer_open(&second, era);
    }
    return packer;
}

void packer_close(struct packer *packer) {
    if (packer) {
        packer_close(packer->probes[0]);
        packer_close(packer->probes[1]);
        codec_close(packer->codec);
        free(packer);
    }
}

size_t packer_bound(size_t block_size) {
    return 2 * block_size + 1024;
}

/* The header of a frame with a content size and no dictionary (RFC 8878, section 3.1.1.1). */
static size_t zstd_header_size(const uint8_t *frame) {
    enum { MAGIC = 4, SINGLE_SEGMENT = 0x20 };
    bool has_window = !(frame[MAGIC] & SINGLE_SEGMENT);
    return MAGIC + 1 + has_window + ((size_t)1 << (frame[MAGIC] >> 6));
}

/*
 * ZFS puts a 4-byte length before LZ4. Before zstd it puts a length and a version, 8 bytes, and it cuts the
 * frame's own header down to 2.
 */
static size_t size_on_disk(enum codec_kind kind, const uint8_t *stream, size_t written) {
    switch (kind) {
    case CODEC_LZ4:
    case CODEC_LZ4HC:
        return written + 4;
    case CODEC_ZSTD:
        return written - zstd_header_size(stream) + 8 + 2;
    default:
        return written;
    }
}

static bool aborts_early(struct packer *packer, const uint8_t *in, uint32_t size, uint8_t *scratch) {
    return packer->probes[0] && size >= EARLY_ABORT_SIZE &&
           packer_measure(packer->probes[0], in, size, scratch).room > rules_room(size) &&
           packer_measure(packer->probes[1], in, size, scratch).room > rules_room(size);
}

static struct packed pack_with_library(struct packer *packer, const uint8_t *in, uint32_t size, uint8_t *out,
                                       size_t *written) {
    if (aborts_early(packer, in, size, out)) {
        *written = 0;
        return PACKED_NOT;
    }
    *written = codec_compress(packer->codec, in, size, out, packer_bound(size));
    if (!*written) {
        fail("out of memory in %s; use fewer threads or settings", packer->setting.name);
    }
    uint32_t on_disk = (uint32_t)size_on_disk(packer->setting.kind, out, *written);
    return (struct packed){.size = on_disk, .room = on_disk};
}

struct packed packer_pack(struct packer *packer, const uint8_t *in, uint32_t size, uint8_t *out,
                          size_t *written) {
    struct packed packed = PACKED_NOT;
    switch (packer->setting.method) {
    case METHOD_LIBRARY:
        return pack_with_library(packer, in, size, out, written);
    case METHOD_LZJB:
        packed = lzjb_encode(in, size, out);
        break;
    case METHOD_ZLE:
        packed = zle_encode(in, size, out);
        break;
    case METHOD_OFF:
        break;
    }
    *written = packed.size;
    return packed;
}

struct packed packer_measure(struct packer *packer, const uint8_t *in, uint32_t size, uint8_t *scratch) {
    size_t written;
    return setting_uses(&packer->setting, CODEC_LZ4) ? lz4_measure(in, size)
                                                     : packer_pack(packer, in, size, scratch, &written);
}

void packer_unpack(struct packer *packer, const uint8_t *in, size_t written, uint8_t *out, uint32_t size) {
    if (packer->setting.method == METHOD_LZJB) {
        lzjb_decode(in, out, size);
    } else if (packer->setting.method == METHOD_ZLE) {
        zle_decode(in, out, size);
    } else if (codec_decompress(packer->codec, in, written, out, size) != size) {
        fail("%s cannot read its own output; reinstall its library", packer->setting.name);
    }
}
