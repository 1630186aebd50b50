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
    "Enumerate each APFS and HFS+ volume of a raw image, sparse bundle or device, which is only read. Its\n"
    "metadata is read in a few sweeps, each in address order. `files`, `dirs` and `bytes` are counted as\n"
    "fs-walk counts them. `scan_blocks` is how many 4 KiB blocks were read, and `walk_blocks` how many a\n"
    "depth-first walk would read. If a volume is `refused`, the others are still read, and the status is 3.";

enum { SOME_REFUSED = 3 };

struct job {
    uint64_t only; /* the number of the one volume to read, or 0 */
    bool traces;
    bool largest;
    struct volume_options reading;
    struct walk_options walk;
    struct reader reader;
    uint64_t number; /* of the current volume */
    bool any_refused;
};

static void print_time(const char *key, int64_t since_1970) {
    time_t seconds = (time_t)since_1970;
    struct tm parts;
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &parts));
    json_text(key, text);
}

static void start_line(const struct job *job, const char *kind) {
    json_text("kind", kind);
    json_count("volume", job->number);
}

static void print_path(void *context, const char *path, const struct inode *inode) {
    static const char *const types[] = {"file", "folder", "symlink", "other"};
    start_line(context, "path");
    json_text("path", path);
    json_text("type", types[inode->type]);
    json_count("bytes", inode->size);
    print_time("modified", inode->modified);
    json_count("used_bytes", inode->used);
    if (inode->is_linked) {
        json_count("link", inode->number);
    }
    json_end();
}

static void print_snapshots(const struct job *job, const struct volume *volume) {
    for (size_t i = 0; i < volume->snapshot_list.count; i++) {
        start_line(job, "snapshot");
        json_text("name", volume->snapshot_list.at[i].name);
        print_time("created", volume->snapshot_list.at[i].created);
        json_end();
    }
}

static void print_largest(const struct job *job, const struct walked *walked) {
    for (size_t i = 0; job->largest && i < WALK_LARGEST && walked->largest[i].path; i++) {
        start_line(job, "large_folder");
        json_text("path", walked->largest[i].path);
        json_count("used_bytes", walked->largest[i].used);
        json_end();
    }
}

static void print_identity(const struct job *job, const struct volume *volume) {
    start_line(job, "volume");
    json_text("filesystem", volume->filesystem);
    json_text("name", volume->name);
    json_text("written_by", volume->written_by);
    json_count("offset_bytes", job->reader.partition.offset);
    json_count("capacity_bytes", job->reader.partition.size);
    json_text("image_form", image_form(job->reader.image));
    json_flag("encrypted", volume->is_encrypted);
}

static void refuse(struct job *job, const struct volume *volume, const char *reason) {
    print_identity(job, volume);
    json_text("refused", reason);
    json_flag("locked", volume->is_locked);
    json_end();
    fprintf(stderr, "%s: cannot read volume %" PRIu64 " of %s. %s\n", fail_program, job->number,
            image_path(job->reader.image), reason);
    job->any_refused = true;
}

/* `start` is from before the volume was read. This frees the volume, before the traces take their memory. */
static void report(struct job *job, struct meter start, struct volume *volume) {
    struct walked walked = {0};
    bool is_read = false;
    if (volume->refusal) {
        refuse(job, volume, volume->refusal);
    } else if (job->reading.only_identity) {
        print_identity(job, volume);
        json_end();
    } else if (!(is_read = walk_volume(volume, &job->walk, &walked))) {
        char *reason = must_format("It has no folder %s. Give the name as --list prints it.", job->walk.top);
        refuse(job, volume, reason);
        free(reason);
    } else {
        struct meter spent = meter_stop(start);
        print_snapshots(job, volume);
        print_largest(job, &walked);
        print_identity(job, volume);
        json_flag("case_sensitive", volume->case_sensitive);
        json_flag("time_machine", volume->is_time_machine);
        json_count("snapshots", volume->snapshots);
        json_count("files", walked.totals.files);
        json_count("dirs", walked.totals.dirs);
        json_count("bytes", walked.totals.bytes);
        json_count("used_bytes", walked.totals.used);
        json_count("cache_bytes", job->walk.cache_bytes);
        json_count("sweeps", job->reader.sweeps);
        json_count("scan_blocks", trace_blocks(&job->reader.requests));
        json_count("walk_blocks", trace_blocks(&walked.reads));
        meter_report(spent);
    }
    volume_free(volume);
    if (is_read && job->traces) {
        trace_report("scan_trace", &job->reader.requests);
        trace_report("walk_trace", &walked.reads);
    }
    if (is_read) {
        json_end();
    }
    walk_free(&walked);
}

/* Go on to the next volume, and say whether it is wanted. */
static bool next_volume(struct job *job) {
    reader_restart(&job->reader);
    job->number++;
    return !job->only || job->only == job->number;
}

static void refuse_partition(struct job *job, const char *filesystem, const char *reason) {
    if (next_volume(job)) {
        refuse(job, &(struct volume){.filesystem = filesystem}, reason);
    }
}

static void scan_container(struct job *job) {
    struct apfs_container container = apfs_open(&job->reader);
    if (container.refusal) {
        refuse_partition(job, "apfs", container.refusal);
    }
    for (size_t index = 0; index < container.volume_count; index++) {
        if (next_volume(job)) {
            struct meter start = meter_start();
            report(job, start, apfs_read(&container, index, &job->reading));
        }
    }
}

static void scan_partition(struct job *job, struct partition partition) {
    job->reader.partition = partition;
    damage_concerns(job->reader.image);
    if (partition.kind == PARTITION_APFS) {
        scan_container(job);
    } else if (partition.kind == PARTITION_CLASSIC_HFS) {
        refuse_partition(job, "classic_hfs",
                         "It is the original HFS, from before HFS+. The tools of hfsutils can list it.");
    } else if (partition.kind == PARTITION_CORE_STORAGE) {
        refuse_partition(job, "corestorage",
                         "It is in Core Storage, which holds encrypted HFS+ and Fusion Drives. "
                         "Unlock it on a Mac, and scan the device of its logical volume.");
    } else if (next_volume(job)) {
        struct meter start = meter_start();
        report(job, start, hfs_read(&job->reader, &job->reading));
    }
}

static const char *read_passphrase(void) {
    static char line[4096];
    if (!fgets(line, sizeof line, stdin)) {
        return NULL;
    }
    line[strcspn(line, "\r\n")] = '\0';
    return line;
}

int main(int argc, char **argv) {
    struct job job = {.walk = {.top = "", .context = &job}, .reader.max_gap = 65536};
    bool list = false, unlock = false;
    const char *unpacker = NULL;
    const struct cli_option options[] = {
        {"list", CLI_FLAG, &list, "print every path, with its size and the time of its last change"},
        {"links-once", CLI_FLAG, &job.walk.links_once, "list a folder with several names under only one"},
        {"largest", CLI_FLAG, &job.largest, "print the folders that use the most space"},
        {"snapshots", CLI_FLAG, &job.reading.with_snapshots, "print the name and date of each snapshot"},
        {"identify", CLI_FLAG, &job.reading.only_identity, "only say which volumes can be read"},
        {"lenient", CLI_FLAG, &damage_lenient, "only warn of the flaws that macOS overlooks"},
        {"unlock", CLI_FLAG, &unlock, "take the passphrase of an encrypted volume from stdin"},
        {"unpacker", CLI_TEXT, &unpacker, "ask for the bytes of a compressed image, and read them here"},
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
    job.reading.passphrase = unlock ? read_passphrase() : NULL;

    job.reader.image = image_open(path, unpacker);
    partition_list partitions = partitions_find(job.reader.image);
    for (size_t i = 0; i < partitions.count && (!job.only || job.number < job.only); i++) {
        scan_partition(&job, partitions.at[i]);
    }
    if (!job.number) {
        fail("no APFS or HFS+ volume was found in %s. If it is an image in another form, convert it to a raw "
             "one, as `qemu-img convert -O raw IMAGE raw.img` does.",
             path);
    }
    if (job.number < job.only) {
        fail("%s has no volume %" PRIu64 ". Choose from 1 to %" PRIu64 ".", path, job.only, job.number);
    }
    free(partitions.at);
    free(job.reader.requests.at);
    image_close(job.reader.image);
    return job.any_refused ? SOME_REFUSED : 0;
}
