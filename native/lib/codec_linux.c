/* Codec libraries on Linux. The loader tries the program's run path, then the system's folders. */
#include "lib/codec.h"

const char *const *codec_library_names(enum codec_kind kind) {
    static const char *const names[CODEC_KINDS][2] = {
        [CODEC_ZLIB] = {"libz.so.1"},
        [CODEC_LZ4] = {"liblz4.so.1"},
        [CODEC_ZSTD] = {"libzstd.so.1"},
        [CODEC_LZMA] = {"liblzma.so.5"},
        [CODEC_LZO] = {"liblzo2.so.2"},
    };
    return names[kind == CODEC_LZ4HC ? CODEC_LZ4 : kind];
}
