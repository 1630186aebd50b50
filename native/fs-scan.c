/* fs-scan: enumerate an unmounted APFS or HFS+ volume in address order, and trace an ordinary walk. */
#include "lib/cli.h"
#include "lib/json.h"
#include "lib/meter.h"
#include "scan/apfs.h"
#include "scan/hfs.h"
#include "scan/walk.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

static const char USAGE[] =
    "Usage: fs-scan [OPTIONS] IMAGE\n"
    "\n"
    "Enumerate each APFS and HFS+ volume of a raw image or an unmounted device, which is only read. Its\n"
    "metadata is read in a few sweeps, each in address order. `files`, `dirs` and `bytes` are counted as\n"
    "fs-walk counts them. `scan_blocks` is how many 4 KiB blocks were read, and `walk_blocks` how many a\n"
    "depth-first walk would read. If a volume is `refused`, the others are still read, and the status is 3.";

enum { SOME_REFUSED = 3 };

struct job {
    uint64_t only; /* the number of the one volume to read, or 0 */
    bool traces;
    struct walk_options walk;
    struct reader reader;
    uint64_t number; /* of the current volume */
    bool any_refused;
};

static void print_path(void *context, const char *path, const struct inode *inode) {
    static const char *const types[] = {"file", "folder", "symlink", "other"};
    const struct job *job = context;
    time_t seconds = (time_t)inode->modified;
    struct tm parts;
    char modified[32];
    strftime(modified, sizeof modified, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &parts));
    json_text("kind", "path");
    json_count("volume", job->number);
    json_text("path", path);
    json_text("type", types[inode->type]);
    json_count("bytes", inode->size);
    json_text("modified", modified);
    json_end();
}

static void print_identity(const struct job *job, const struct volume *volume) {
    json_text("kind", "volume");
    json_count("volume", job->number);
    json_text("filesystem", volume->filesystem);
    json_text("name", volume->name);
    json_text("written_by", volume->written_by);
    json_count("offset_bytes", job->reader.partition.offset);
    json_count("capacity_bytes", job->reader.partition.size);
}

static void refuse(struct job *job, const struct volume *volume, const char *reason) {
    print_identity(job, volume);
    json_text("refused", reason);
    json_end();
    fprintf(stderr, "%s: cannot read volume %" PRIu64 " of %s. %s\n", fail_program, job->number,
            image_path(job->reader.image), reason);
    job->any_refused = true;
}

/* `start` is from before the volume was read. This frees the volume. */
static void report(struct job *job, struct meter start, struct volume *volume) {
    struct totals totals;
    trace walked = {0};
    if (volume->refusal) {
        refuse(job, volume, volume->refusal);
    } else if (!walk_volume(volume, &job->walk, &totals, &walked)) {
        char *reason = must_format("It has no folder %s. Give the name as --list prints it.", job->walk.top);
        refuse(job, volume, reason);
        free(reason);
    } else {
        struct meter spent = meter_stop(start);
        print_identity(job, volume);
        json_flag("case_sensitive", volume->case_sensitive);
        json_count("snapshots", volume->snapshots);
        json_count("files", totals.files);
        json_count("dirs", totals.dirs);
        json_count("bytes", totals.bytes);
        json_count("sweeps", job->reader.sweeps);
        json_count("scan_blocks", trace_blocks(&job->reader.requests));
        json_count("walk_blocks", trace_blocks(&walked));
        meter_report(spent);
        if (job->traces) {
            trace_report("scan_trace", &job->reader.requests);
            trace_report("walk_trace", &walked);
        }
        json_end();
    }
    free(walked.at);
    volume_free(volume);
}

/* Go on to the next volume, and say whether it is wanted. */
static bool next_volume(struct job *job) {
    reader_restart(&job->reader);
    job->number++;
    return !job->only || job->only == job->number;
}

static struct volume *core_storage(void) {
    struct volume *volume = volume_new("corestorage");
    volume->refusal = "It is in Core Storage, which holds encrypted HFS+ and Fusion Drives. "
                      "Unlock it on a Mac, and scan the device of its logical volume.";
    return volume;
}

static void scan_partition(struct job *job, struct partition partition) {
    job->reader.partition = partition;
    damage_concerns(job->reader.image);
    if (partition.kind == PARTITION_APFS) {
        struct apfs_container container = apfs_open(&job->reader);
        for (size_t index = 0; index < container.volume_count; index++) {
            if (next_volume(job)) {
                struct meter start = meter_start();
                report(job, start, apfs_read(&container, index));
            }
        }
    } else if (next_volume(job)) {
        struct meter start = meter_start();
        report(job, start, partition.kind == PARTITION_HFS ? hfs_read(&job->reader) : core_storage());
    }
}

int main(int argc, char **argv) {
    struct job job = {.walk = {.top = "", .context = &job}, .reader.max_gap = 65536};
    bool list = false;
    const struct cli_option options[] = {
        {"list", CLI_FLAG, &list, "print every path, with its size and the time of its last change"},
        {"volume", CLI_COUNT, &job.only, "read only this volume, counted from 1"},
        {"top", CLI_TEXT, &job.walk.top, "enumerate only this folder of the volume"},
        {"private", CLI_FLAG, &job.walk.with_private, "include HFS+'s journal and its hidden folders"},
        {"traces", CLI_FLAG, &job.traces, "print the reads of the scan and of the walk"},
        {"cache-bytes", CLI_COUNT, &job.walk.cache_bytes, "the traced walk caches this much (no limit)"},
        {"as-linux", CLI_FLAG, &job.walk.as_linux, "trace the walk that Linux's drivers make"},
        {"max-gap", CLI_COUNT, &job.reader.max_gap, "read through gaps of up to this many bytes (65536)"},
        {"progress", CLI_FLAG, &job.reader.progress, "print how far each sweep has come"},
        {0},
    };
    const char *path = cli_parse(argc, argv, USAGE, options, 1, 1).values[0];
    cli_range("max-gap", job.reader.max_gap, 0, IMAGE_LARGEST_READ);
    job.walk.on_path = list ? print_path : NULL;

    job.reader.image = image_open(path);
    partition_list partitions = partitions_find(job.reader.image);
    for (size_t i = 0; i < partitions.count && (!job.only || job.number < job.only); i++) {
        scan_partition(&job, partitions.at[i]);
    }
    if (!job.number) {
        fail("%s holds no APFS or HFS+ volume. Name a raw image or a device that does.", path);
    }
    if (job.number < job.only) {
        fail("%s has no volume %" PRIu64 ". Choose from 1 to %" PRIu64 ".", path, job.only, job.number);
    }
    free(partitions.at);
    free(job.reader.requests.at);
    image_close(job.reader.image);
    return job.any_refused ? SOME_REFUSED : 0;
}
