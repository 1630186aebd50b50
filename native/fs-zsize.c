/* The space that files would take on ZFS, and the CPU time to get there, for each compression setting. */
#include "lib/cli.h"
#include "lib/json.h"
#include "lib/threads.h"
#include "zsize/metadata.h"
#include "zsize/options.h"
#include "zsize/survey.h"
#include "zsize/timing.h"

static const char USAGE[] =
    "Usage: fs-zsize [OPTIONS] PATH\n\n"
    "Apply ZFS's block accounting to a Maildir, an mbox or a folder, which is only read.\n"
    "Prints a `total` line for each setting and ashift. With --sample-bytes, a slow setting gets `block`\n"
    "lines in place of its sizes, for `fslab zfs` to estimate from. The last line describes the archive.";

static void report_archive(const struct job *job, const struct survey *survey) {
    const struct mail_summary *listed = &job->archive.list.summary;
    json_text("kind", "archive");
    json_count("files", listed->messages - survey->vanished);
    json_count("input_bytes", survey->input_bytes);
    json_count("logical_bytes", survey->logical_bytes);
    json_count("ignored", listed->ignored);
    json_count("vanished", listed->vanished + survey->vanished);
    json_end();
}

/* A pointer to a hole is nearly all zeros, and an indirect block of nothing else is itself a hole. */
static struct space metadata_for(const struct setting *setting, struct metadata metadata,
                                 const struct survey *survey) {
    double kept = 1;
    if (setting->method != METHOD_OFF && survey->long_holes) {
        kept -= (double)survey->long_holes / (double)survey->long_blocks;
    }
    uint64_t stored = (uint64_t)(kept * (double)metadata.indirect.stored);
    uint64_t used = (uint64_t)(kept * (double)metadata.indirect.used);
    space_add(&metadata.fixed, (struct space){stored, stored, used});
    return metadata.fixed;
}

static void report_total(const struct job *job, const struct design *design, const struct survey *survey,
                         struct metadata metadata, unsigned pool, unsigned setting) {
    struct space data = survey->data[pool][setting];
    struct space overhead = metadata_for(&job->settings[setting], metadata, survey);
    json_text("kind", "total");
    json_text("compression", job->settings[setting].name);
    json_count("ashift", job->pools[pool].ashift);
    json_real("raw_per_used", rules_raw_per_used(&job->pools[pool]));
    json_count("metadata_bytes", overhead.used);
    json_count("metadata_stored_bytes", overhead.stored);
    if (design->effort[setting]) {
        json_count("logical_bytes", survey->logical_bytes);
        json_count("blocks", survey->blocks);
        json_real("effort", design->effort[setting]);
        survey_report_guesses(survey->guesses[pool]);
    } else {
        json_count("logical_bytes", data.logical);
        json_count("stored_bytes", data.stored);
        json_count("data_bytes", data.used);
        json_count("used_bytes", data.used + overhead.used);
    }
    json_end();
}

int main(int argc, char **argv) {
    static struct job job;
    const char *compression = "off,lzjb,zle,lz4,gzip-6,zstd-3";
    const char *ashifts = "12";
    const char *rules = "2.3";
    const char *raidz = NULL;
    uint64_t recordsize = 128 * 1024;
    uint64_t repetitions = 0;
    uint64_t threads = threads_available();
    bool no_embedding = false;
    bool split_mbox = false;
    const struct cli_option options[] = {
        {"compression", CLI_TEXT, &compression, "settings, as a comma list"},
        {"ashift", CLI_TEXT, &ashifts, "sector sizes as powers of two, as a comma list (12)"},
        {"recordsize", CLI_COUNT, &recordsize, "the largest block, in bytes (131072)"},
        {"rules", CLI_TEXT, &rules, "whose rules: zfs-fuse, or OpenZFS 2.0, 2.2 or 2.3 (2.3)"},
        {"raidz", CLI_TEXT, &raidz, "PARITY:DISKS of a RAIDZ group (none)"},
        {"no-embedding", CLI_FLAG, &no_embedding, "keep no data in block pointers, as when encrypted"},
        {"split-mbox", CLI_FLAG, &split_mbox, "count each message of an mbox as a file"},
        {"sample-bytes", CLI_COUNT, &job.sample_bytes, "how much the slowest codecs see (everything)"},
        {"repetitions", CLI_COUNT, &repetitions, "how often to time each codec (0)"},
        {"seed", CLI_COUNT, &job.seed, "chooses the samples (0)"},
        {"threads", CLI_COUNT, &threads, "threads for sizing (all cores)"},
        {0},
    };
    const char *path = cli_parse(argc, argv, USAGE, options, 1, 1).values[0];
    cli_range("threads", threads, 1, THREADS_MOST);
    cli_range("repetitions", repetitions, 0, 1000);
    job.threads = (unsigned)threads;
    options_pools(&job, ashifts, rules, raidz, !no_embedding);
    options_settings(&job, compression);
    archive_open(&job.archive, path, split_mbox, options_recordsize(recordsize));

    struct design design = sample_design(&job);
    struct survey survey;
    struct metadata metadata[POOLS_MOST];
    survey_run(&job, &design, &survey);
    metadata_estimate(&job, metadata);
    for (unsigned pool = 0; pool < job.pool_count; pool++) {
        for (unsigned setting = 0; setting < job.setting_count; setting++) {
            report_total(&job, &design, &survey, metadata[pool], pool, setting);
        }
    }
    timing_run(&job, (unsigned)repetitions);
    report_archive(&job, &survey);
    archive_close(&job.archive);
    return 0;
}
