#include "zsize/options.h"

#include "lib/cli.h"
#include "lib/json.h"

#include <string.h>

enum { BLOCK_MOST = 16 << 20 };

/* Copy the text before the next `separator`, and step past it. `*list` is NULL after the last item. */
static void next_item(const char **list, char separator, char item[static 32]) {
    const char *end = strchr(*list, separator);
    size_t length = end ? (size_t)(end - *list) : strlen(*list);
    if (length >= 32) {
        cli_misuse("'%s' is too long for a value", *list);
    }
    memcpy(item, *list, length);
    item[length] = '\0';
    *list = end ? end + 1 : NULL;
}

void options_settings(struct job *job, const char *list) {
    while (list) {
        char name[32];
        struct setting setting;
        next_item(&list, ',', name);
        if (!setting_parse(name, &setting)) {
            cli_misuse("'%s' is not off, lzjb, zle, lz4, gzip-1 to 9, zstd-1 to 19, zstd-fast-N, lz4hc-N or "
                       "lzma-N", name);
        }
        if (setting_missing(&setting)) {
            json_text("kind", "skipped");
            json_text("compression", name);
            json_text("reason", setting_missing(&setting));
            json_end();
            continue;
        }
        cli_range("compression (the number of settings)", job->setting_count + 1, 1, SETTINGS_MOST);
        job->settings[job->setting_count++] = setting;
    }
}

static enum era era_named(const char *name) {
    static const char *const names[] = {
        [ERA_FUSE] = "zfs-fuse", [ERA_2_0] = "2.0", [ERA_2_2] = "2.2", [ERA_2_3] = "2.3"};
    for (enum era era = ERA_FUSE; era <= ERA_2_3; era++) {
        if (strcmp(name, names[era]) == 0) {
            return era;
        }
    }
    cli_misuse("--rules must be zfs-fuse, 2.0, 2.2 or 2.3, not '%s'", name);
}

static void read_raidz(struct pool *pool, const char *text) {
    pool->parity = pool->disks = 0;
    pool->draid = *text == 'd';
    if (strcmp(text, "none") == 0) {
        return;
    }
    char item[32];
    text += pool->draid;
    next_item(&text, ':', item);
    uint64_t parity = cli_count("the parity of --raidz", item);
    uint64_t disks = cli_count("the disks of --raidz", text ? text : "");
    cli_range("raidz (parity)", parity, 1, 3);
    cli_range("raidz (disks)", disks, parity + 1, 255);
    pool->parity = (unsigned)parity;
    pool->disks = (unsigned)disks;
}

static void read_special(struct pool *pool, const char *text) {
    pool->special = strcmp(text, "none") != 0;
    uint64_t bytes = pool->special ? cli_count("--special", text) : 0;
    cli_range("special", bytes, 0, BLOCK_MOST);
    pool->small_blocks = (uint32_t)bytes;
}

static void add_ashifts(struct job *job, struct pool pool, const char *list) {
    for (unsigned count = 1; list; count++) {
        char item[32];
        next_item(&list, ',', item);
        uint64_t ashift = cli_count("--ashift", item);
        cli_range("ashift", ashift, ASHIFT_LEAST, ASHIFT_MOST);
        cli_range("ashift (the number of values)", count, 1, ASHIFT_MOST - ASHIFT_LEAST + 1);
        if (job->pool_count == POOLS_MOST) {
            cli_misuse("ashifts, layouts and special devices make over %d pools; list fewer", POOLS_MOST);
        }
        pool.ashift = (unsigned)ashift;
        job->pools[job->pool_count++] = pool;
    }
}

void options_pools(struct job *job, const struct pool_options *options) {
    struct pool pool = {.era = era_named(options->rules), .encrypted = options->encrypted};
    pool.embeds = !options->no_embedding && !pool.encrypted && pool.era != ERA_FUSE;
    char item[32];
    for (const char *layouts = options->raidz; layouts;) {
        next_item(&layouts, ',', item);
        read_raidz(&pool, item);
        for (const char *specials = options->special; specials;) {
            next_item(&specials, ',', item);
            read_special(&pool, item);
            if (pool.era == ERA_FUSE && (pool.encrypted || pool.special)) {
                cli_misuse("zfs-fuse has neither encryption nor special devices");
            }
            add_ashifts(job, pool, options->ashifts);
        }
    }
}

void options_recordsizes(struct job *job, const char *list) {
    while (list) {
        char item[32];
        next_item(&list, ',', item);
        uint64_t bytes = cli_count("--recordsize", item);
        if (bytes < 512 || bytes > BLOCK_MOST || bytes & (bytes - 1)) {
            cli_misuse("--recordsize must be a power of two from 512 to 16777216");
        }
        cli_range("recordsize (the number of values)", job->recordsize_count + 1, 1, RECORDSIZES_MOST);
        job->recordsizes[job->recordsize_count++] = (uint32_t)bytes;
    }
}
