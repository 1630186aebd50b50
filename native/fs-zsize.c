/* The space that files would take on ZFS, and the CPU time to get there, for each setting and layout. */
#include "lib/cli.h"
#include "lib/json.h"
#include "lib/threads.h"
#include "zsize/content.h"
#include "zsize/mail_only.h"
#include "zsize/options.h"
#include "zsize/timing.h"
#include "zsize/totals.h"
#include "zsize/walk.h"

#include <stdlib.h>

static const char USAGE[] =
    "Usage: fs-zsize [OPTIONS] PATH...\n\n"
    "Apply ZFS's block accounting to files and folders, which are only read.\n"
    "Prints a `total` line for each recordsize, pool and setting. With --sample-bytes, a slow setting gets\n"
    "`block` lines in place of its sizes, and with --read-bytes the sizes are those of the blocks that were\n"
    "read: `fslab zfs` estimates from both. The last line describes the archive.";

/* Below this, sampling saves too little time to be worth an interval. */
enum { ALWAYS_READ = 128 << 20 };

/* The recordsizes share the limit, and between them read a large tree twice at most. */
static uint64_t read_limit(const struct job *job, const struct tree *tree, uint64_t read_bytes) {
    uint64_t share = read_bytes / job->recordsize_count;
    uint64_t twice = 2 * (tree->bytes - tree->hole_bytes) / job->recordsize_count;
    twice = twice > ALWAYS_READ ? twice : ALWAYS_READ;
    return job->recordsize_count > 2 && twice < share ? twice : share + (read_bytes && !share);
}

/* Returns what the pass found out about the files. */
static struct survey size_archive(const struct job *job, const struct metadata *metadata) {
    struct design design = sample_design(job);
    struct survey survey;
    survey_run(job, &design, &survey);
    totals_report(job, &design, &survey, metadata);
    free(survey.pools);
    json_text("kind", "pass");
    json_count("recordsize", job->archive.recordsize);
    json_count("stride", job->archive.stride);
    json_count("largest_block", job->archive.largest_block);
    json_count("read_bytes", survey.read_bytes);
    json_count("logical_bytes", survey.logical_bytes);
    json_count("zero_bytes", survey.zero_bytes);
    json_end();
    return survey;
}

static void report_archive(struct tree *tree, const struct survey *survey) {
    tree->omissions[OMIT_UNREADABLE].count += survey->refused;
    tree->omissions[OMIT_UNREADABLE].bytes += survey->refused_bytes;
    for (enum reason reason = 0; reason < REASONS; reason++) {
        tree->ignored += tree->omissions[reason].count;
    }
    omitted_report(tree->omissions);
    json_text("kind", "archive");
    json_count("files", tree->file_count - tree->attribute_files - survey->vanished - survey->refused);
    json_count("folders", tree->folders);
    json_count("others", tree->others);
    json_count("hard_links", tree->hard_links);
    json_count("attributes", tree->attributes);
    json_count("acls", tree->acls);
    json_count("attribute_bytes", tree->attribute_bytes);
    json_count("input_bytes", tree->bytes - survey->lost_bytes);
    json_count("hole_bytes", tree->hole_bytes);
    json_flag("holes_unsought", tree->holes_unsought);
    json_count("logical_bytes", survey->logical_bytes);
    json_count("ignored", tree->ignored);
    json_count("vanished", tree->vanished + survey->vanished);
    json_end();
}

int main(int argc, char **argv) {
    static struct job job;
    struct pool_options pools = {.ashifts = "12", .rules = "2.3", .raidz = "none", .special = "none"};
    struct walk_options walk = {0};
    const char *compression = "off,lzjb,zle,lz4,gzip-6,zstd-3";
    const char *recordsizes = "131072";
    uint64_t read_bytes = 0;
    uint64_t repetitions = 0;
    uint64_t threads = threads_available();
    bool mail_only = false;
    bool identify = false;
    const struct cli_option options[] = {
        {"compression", CLI_TEXT, &compression, "settings, as a comma list"},
        {"ashift", CLI_TEXT, &pools.ashifts, "sector sizes as powers of two, as a comma list (12)"},
        {"recordsize", CLI_TEXT, &recordsizes, "the largest block in bytes, as a comma list (131072)"},
        {"rules", CLI_TEXT, &pools.rules, "whose rules: zfs-fuse, or OpenZFS 2.0, 2.2 or 2.3 (2.3)"},
        {"raidz", CLI_TEXT, &pools.raidz, "a list of PARITY:DISKS, dPARITY:WIDTH for dRAID, or none"},
        {"special", CLI_TEXT, &pools.special, "special_small_blocks or none, as a comma list (none)"},
        {"encrypted", CLI_FLAG, &pools.encrypted, "predict for an encrypted dataset"},
        {"no-embedding", CLI_FLAG, &pools.no_embedding, "keep no data in block pointers"},
        {"xattr-dir", CLI_FLAG, &walk.xattr_dir, "keep each extended attribute as a file"},
        {"split-mbox", CLI_FLAG, &walk.split_mbox, "count each message of an mbox as a file"},
        {"exclude", CLI_TEXT, &walk.exclude, "shell patterns to leave out, one a line"},
        {"cross-mounts", CLI_FLAG, &walk.cross_mounts, "count other file systems below PATH too"},
        {"mail-only", CLI_FLAG, &mail_only, "count only what fs-mail takes for mail"},
        {"identify", CLI_FLAG, &identify, "size nothing, and print what the files are for"},
        {"read-bytes", CLI_COUNT, &read_bytes, "about how much to read at most (everything)"},
        {"sample-bytes", CLI_COUNT, &job.sample_bytes, "how much the slowest codecs see (everything)"},
        {"repetitions", CLI_COUNT, &repetitions, "how often to time each codec (0)"},
        {"seed", CLI_COUNT, &job.seed, "chooses the samples (0)"},
        {"threads", CLI_COUNT, &threads, "threads for sizing (all cores)"},
        {0},
    };
    char **paths = cli_parse(argc, argv, USAGE, options, 1, argc).values;
    cli_range("threads", threads, 1, THREADS_MOST);
    cli_range("repetitions", repetitions, 0, 1000);
    if (mail_only && (walk.exclude || paths[1])) {
        cli_misuse("--mail-only takes one PATH, and no --exclude");
    }
    job.threads = (unsigned)threads;
    options_pools(&job, &pools);
    options_recordsizes(&job, recordsizes);
    options_settings(&job, compression);

    static struct tree tree;
    static struct metadata *metadata;
    metadata = metadata_open(&job);
    if (mail_only) {
        mail_only_add(paths[0], walk.split_mbox, &tree, metadata);
    } else {
        walk_paths(paths, &walk, &tree, metadata);
    }
    metadata_add_dnodes(metadata, tree.file_count + tree.folders + tree.others + tree.attribute_folders);
    if (identify) {
        content_report(&tree);
    }

    struct survey survey = {0};
    uint32_t timed = 0;
    for (unsigned i = 0; !identify && i < job.recordsize_count; i++) {
        archive_open(&job.archive, &tree, job.recordsizes[i], read_limit(&job, &tree, read_bytes), job.seed);
        survey = size_archive(&job, metadata);
        if (timing_piece(&job.archive) != timed) {
            timed = timing_piece(&job.archive);
            timing_run(&job, (unsigned)repetitions);
        }
        archive_close(&job.archive);
    }
    report_archive(&tree, &survey);
    metadata_close(metadata);
    tree_free(&tree);
    return 0;
}
