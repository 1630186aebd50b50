#include "zsize/setting.h"

#include <stdio.h>
#include <string.h>

enum { ZSTD_LEVEL_MOST = 19 };

static bool parse_fast(const char *name, struct setting *setting) {
    static const int levels[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
                                 20, 30, 40, 50, 60, 70, 80, 90, 100, 500, 1000};
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
        char full[32];
        snprintf(full, sizeof full, "zstd-fast-%d", levels[i]);
        if (strcmp(name, full) == 0 || strcmp(name, "zstd-fast") == 0) {
            setting->kind = CODEC_ZSTD;
            setting->level = -levels[i];
            return true;
        }
    }
    return false;
}

bool setting_parse(const char *name, struct setting *setting) {
    static const char *const own[] = {[METHOD_OFF] = "off", [METHOD_ZLE] = "zle", [METHOD_LZJB] = "lzjb"};
    *setting = (struct setting){0};
    if (strlen(name) >= sizeof setting->name || strncmp(name, "zlib", 4) == 0) {
        return false;
    }
    strcpy(setting->name, name);
    for (; setting->method < METHOD_LIBRARY; setting->method++) {
        if (strcmp(name, own[setting->method]) == 0) {
            return true;
        }
    }
    if (parse_fast(name, setting)) {
        return true;
    }
    char codec[sizeof setting->name];
    strcpy(codec, name);
    if (strncmp(codec, "gzip", 4) == 0) {
        memcpy(codec, "zlib", 4);
    }
    return codec_parse(codec, &setting->kind, &setting->level) && setting->kind <= CODEC_LZMA &&
           setting->level <= ZSTD_LEVEL_MOST;
}

struct setting setting_first_present(const char *const *names) {
    struct setting setting;
    while (!setting_parse(*names, &setting) || setting_missing(&setting)) {
        names++;
    }
    return setting;
}

const char *setting_missing(const struct setting *setting) {
    bool needs_library = setting->method == METHOD_LIBRARY && setting->kind != CODEC_LZ4;
    return needs_library ? codec_missing(setting->kind) : NULL;
}

bool setting_can_be_timed(const struct setting *setting) {
    return setting->method == METHOD_LIBRARY ? !codec_missing(setting->kind) : setting->method != METHOD_OFF;
}

bool setting_uses(const struct setting *setting, enum codec_kind kind) {
    return setting->method == METHOD_LIBRARY && setting->kind == kind;
}
