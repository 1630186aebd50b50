/* Block compression with the target's own codec libraries.
 *
 * The libraries are loaded at run time, so a target needs no headers and a codec that it lacks can be
 * skipped by name. Each call handles one independent block.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/** The largest block that any codec accepts. */
#define CODEC_MAX_BLOCK ((size_t)1 << 30)

enum codec_kind {
    CODEC_ZLIB,  /* A zlib stream, byte for byte what compress2() writes. Levels 1 to 9. */
    CODEC_LZ4,   /* A bare LZ4 block. Level 1. */
    CODEC_LZ4HC, /* The same format from the slow encoder. Levels 1 to 12. */
    CODEC_ZSTD,  /* A zstd frame with its content size and no checksum. Levels 1 to 22, or below 0. */
    CODEC_LZMA,  /* Raw LZMA2, with a dictionary no larger than the block. Levels 0 to 9. */
    CODEC_LZFSE, /* An LZFSE stream, from Apple's libcompression or its open-source one. Level 1. */
    CODEC_LZVN,  /* LZVN, from the same two. Level 1. */
    CODEC_LZO,   /* LZO1X-1, which needs a capacity of codec_bound(). Level 1. */
    CODEC_KINDS
};

/** One codec at one level, with its working memory. Reuse it for many blocks, on one thread at a time. */
struct codec;

/** Take LZFSE and LZVN from a build of Apple's open-source code. Call it before the other functions. */
void codec_use_open_source_lzfse(const char *path);

/** "zlib", "lz4", "lz4hc", "zstd", "lzma", "lzfse", "lzvn" or "lzo". */
const char *codec_name(enum codec_kind kind);

/** Read "NAME" or "NAME-LEVEL"; a bare name gets the library's default level. False if either is invalid. */
bool codec_parse(const char *text, enum codec_kind *kind, int *level);

/** NULL if the codec works here; otherwise a phrase with the cause and the cure. */
const char *codec_missing(enum codec_kind kind);

/** A new context; NULL if the codec is missing, the level is invalid or memory ran out. */
struct codec *codec_open(enum codec_kind kind, int level);

/** Free a context. NULL is allowed. */
void codec_close(struct codec *codec);

/** A capacity at which codec_compress() succeeds for any `size` bytes. */
size_t codec_bound(const struct codec *codec, size_t size);

/** Compress `size` bytes (1 to CODEC_MAX_BLOCK). Returns the bytes written, or 0 if they do not fit. */
size_t codec_compress(struct codec *codec, const void *in, size_t size, void *out, size_t capacity);

/** Decompress one block. Returns the bytes written, or 0 if it is damaged or does not fit. */
size_t codec_decompress(struct codec *codec, const void *in, size_t size, void *out, size_t capacity);

/** For codec.c alone: the names to give dlopen() on this OS, best first and ending with NULL. */
const char *const *codec_library_names(enum codec_kind kind);
