/* The values of ZFS's `compression` property, and two yardsticks that ZFS lacks: lz4hc-N and lzma-N. */
#pragma once

#include "lib/codec.h"

/** More than there are distinct settings. */
enum { SETTINGS_MOST = 80 };

/** Who compresses: nobody, our own code, or a codec library. */
enum method { METHOD_OFF, METHOD_ZLE, METHOD_LZJB, METHOD_LIBRARY };

/** One value of the property. */
struct setting {
    char name[16];
    enum method method;
    enum codec_kind kind; /* for METHOD_LIBRARY */
    int level;            /* below 0 for zstd-fast */
};

/** Read a name such as "lz4" or "gzip-5". False if it is not a setting. */
bool setting_parse(const char *name, struct setting *setting);

/** The first of `names`, which ends with "lzjb", that works on this machine. */
struct setting setting_first_present(const char *const *names);

/** NULL if the setting can be sized on this machine; otherwise the cause and the cure. */
const char *setting_missing(const struct setting *setting);

/** Whether there is a codec to run. lz4 is sized by our own code, but timed only with its library. */
bool setting_can_be_timed(const struct setting *setting);

/** Whether a setting is the library codec `kind`. */
bool setting_uses(const struct setting *setting, enum codec_kind kind);
