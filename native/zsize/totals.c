#include "zsize/totals.h"

#include "lib/json.h"

#include <math.h>
#include <stdio.h>

/* What is the same for every setting on one pool. */
struct baseline {
    unsigned pool;
    struct overhead overhead;
    struct space whole; /* every block, uncompressed */
};

static struct space uncompressed(const struct archive *archive, const struct pool *pool) {
    struct space total = {0};
    for (const struct run *run = archive->runs; run < archive->runs + archive->run_count; run++) {
        uint32_t size = rules_block_size(run->file->range.length, archive->recordsize);
        space_add(&total, space_scaled(rules_place(pool, size, PACKED_NOT), (double)run->count));
    }
    return total;
}

static double share_left(uint64_t holes, uint64_t all) {
    return all ? 1 - (double)holes / (double)all : 1;
}

/* A pointer to a hole is nearly all zeros, and an indirect block of nothing else is itself a hole. */
static struct space metadata_for(bool makes_holes, struct overhead overhead, const struct survey *survey) {
    double blocks = makes_holes ? share_left(survey->long_holes, survey->long_blocks) : 1;
    double files = makes_holes ? share_left(survey->leading_holes, survey->leading_blocks) : 1;
    space_add(&overhead.fixed, space_scaled(overhead.indirect, blocks));
    space_add(&overhead.fixed, space_scaled(overhead.roots, fmax(0, files - blocks)));
    return overhead.fixed;
}

/* The sum of the squares by which blocks differ from a fixed share of their uncompressed space. */
static double scatter(const struct pool_sums *sums, uint64_t used, struct moments moments) {
    double share = sums->seen.used ? (double)used / (double)sums->seen.used : 0;
    return fmax(0, moments.squares - 2 * share * moments.products + share * share * sums->seen_squares);
}

static void report_pool(const struct job *job, const struct baseline *baseline, const struct survey *survey) {
    const struct pool *pool = &job->pools[baseline->pool];
    struct space largest = {0};
    if (job->archive.largest_block) {
        largest = rules_place(pool, job->archive.largest_block, PACKED_NOT);
    }
    struct space metadata = metadata_for(false, baseline->overhead, survey);
    char raidz[16];
    snprintf(raidz, sizeof raidz, "%s%u:%u", pool->draid ? "d" : "", pool->parity, pool->disks);
    json_count("recordsize", job->archive.recordsize);
    json_count("pool", baseline->pool);
    json_count("ashift", pool->ashift);
    if (pool->parity) {
        json_text("raidz", raidz);
    } else {
        json_null("raidz");
    }
    if (pool->special) {
        json_count("special_small_blocks", pool->small_blocks);
    } else {
        json_null("special_small_blocks");
    }
    json_real("raw_per_used", rules_raw_per_used(pool));
    json_count("stride", job->archive.stride);
    json_count("whole_bytes", baseline->whole.used);
    json_count("whole_special_bytes", baseline->whole.special);
    json_count("whole_logical_bytes", baseline->whole.logical);
    json_count("seen_bytes", survey->pools[baseline->pool].seen.used);
    json_count("seen_logical_bytes", job->archive.logical_bytes);
    json_count("largest_bytes", largest.used);
    json_count("largest_special_bytes", largest.special);
    json_count("off_metadata_bytes", metadata.used);
    json_count("off_metadata_special_bytes", metadata.special);
}

static void report_total(const struct job *job, const struct design *design, const struct survey *survey,
                         const struct baseline *baseline, unsigned setting) {
    const struct pool_sums *sums = &survey->pools[baseline->pool];
    struct space data = sums->data[setting];
    bool makes_holes = job->settings[setting].method != METHOD_OFF;
    struct space metadata = metadata_for(makes_holes, baseline->overhead, survey);
    json_text("kind", "total");
    json_text("compression", job->settings[setting].name);
    report_pool(job, baseline, survey);
    json_count("metadata_bytes", metadata.used);
    json_count("metadata_stored_bytes", metadata.stored);
    json_count("metadata_special_bytes", metadata.special);
    if (design->effort[setting]) {
        json_count("logical_bytes", survey->logical_bytes);
        json_count("blocks", survey->blocks);
        json_real("effort", design->effort[setting]);
        json_count("scout_bytes", sums->guesses[GUESS_OF_SCOUT].used);
        json_real("scatter", scatter(sums, sums->guesses[GUESS_OF_SCOUT].used, sums->scout_moments));
        survey_report_guesses(&job->pools[baseline->pool], sums->guesses);
    } else {
        json_count("logical_bytes", data.logical);
        json_count("stored_bytes", data.stored);
        json_count("data_bytes", data.used);
        json_count("special_bytes", data.special);
        json_real("scatter", scatter(sums, data.used, sums->moments[setting]));
        if (job->archive.stride == 1) {
            json_count("used_bytes", data.used + metadata.used);
        }
    }
    json_end();
}

void totals_report(const struct job *job, const struct design *design, const struct survey *survey,
                   const struct metadata *metadata) {
    struct overhead overheads[POOLS_MOST];
    metadata_total(metadata, overheads);
    for (unsigned pool = 0; pool < job->pool_count; pool++) {
        struct baseline baseline = {pool, overheads[pool], uncompressed(&job->archive, &job->pools[pool])};
        for (unsigned setting = 0; setting < job->setting_count; setting++) {
            report_total(job, design, survey, &baseline, setting);
        }
    }
}
