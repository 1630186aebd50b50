/* Codec libraries on macOS: Apple's own where there is one, else the run path, Homebrew or MacPorts. */
#include "lib/codec.h"

#define ADDED(file) "@rpath/" file, "/opt/homebrew/lib/" file, "/usr/local/lib/" file, "/opt/local/lib/" file

const char *const *codec_library_names(enum codec_kind kind) {
    static const char *const names[CODEC_KINDS][6] = {
        [CODEC_ZLIB] = {"/usr/lib/libz.1.dylib"},
        [CODEC_LZ4] = {ADDED("liblz4.1.dylib")},
        [CODEC_ZSTD] = {ADDED("libzstd.1.dylib")},
        [CODEC_LZMA] = {"/usr/lib/liblzma.5.dylib", ADDED("liblzma.5.dylib")},
        [CODEC_LZFSE] = {"/usr/lib/libcompression.dylib"},
        [CODEC_LZVN] = {"/usr/lib/libcompression.dylib"},
    };
    return names[kind == CODEC_LZ4HC ? CODEC_LZ4 : kind];
}
