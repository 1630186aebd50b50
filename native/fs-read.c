/* fs-read: time one read of a file, from open to close, and prove whether it came from the device. */
#include "lib/cli.h"
#include "lib/content.h"
#include "lib/fail.h"
#include "lib/io.h"
#include "lib/json.h"
#include "lib/meter.h"
#include "lib/os.h"
#include "lib/whole.h"
#include "read/kernel.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static const char USAGE[] =
    "Usage: fs-read [OPTIONS] FILE\n\n"
    "Time one read of FILE. With no option the cache is left as it is, and nothing touches FILE before the\n"
    "clock starts. `cold` says whether nine tenths of its stored bytes came from a device. `kernel_seconds`\n"
    "is the CPU time of all kernel threads meanwhile. The checksum comes from a second, untimed read.";

static unsigned char buffer[128 * 1024];

/* Read to the end and return the length. Adds to `sum` unless it is NULL. */
static uint64_t read_through(const char *path, uint64_t *sum) {
    uint64_t size;
    int fd = whole_open(path, O_RDONLY, &size);
    uint64_t offset = 0;
    size_t length;
    do {
        length = io_read(fd, buffer, sizeof buffer, path);
        if (sum) {
            *sum += content_sum(buffer, length, offset);
        }
        offset += length;
    } while (length == sizeof buffer);
    io_close(fd, path);
    return offset;
}

static void evict(const char *path) {
    uint64_t size;
    int fd = whole_open(path, O_RDONLY, &size);
    os_evict(fd, path);
    io_close(fd, path);
}

static uint64_t stored_bytes_of(const char *path) {
    struct stat info;
    if (stat(path, &info) != 0) {
        fail_errno("examine", path);
    }
    uint64_t allocated = (uint64_t)info.st_blocks * 512;
    return allocated < (uint64_t)info.st_size ? allocated : (uint64_t)info.st_size;
}

static void report_proof(int64_t read_bytes, uint64_t stored_bytes) {
    if (read_bytes < 0) {
        json_null("cold");
    } else {
        json_flag("cold", read_bytes > 0 && (double)read_bytes >= 0.9 * (double)stored_bytes);
    }
}

int main(int argc, char **argv) {
    bool cold = false;
    bool warm = false;
    uint64_t stored_bytes = 0;
    const struct cli_option options[] = {
        {"cold", CLI_FLAG, &cold, "First evict the file's data. Metadata, and inline data, may stay."},
        {"warm", CLI_FLAG, &warm, "First read the file once."},
        {"stored", CLI_COUNT, &stored_bytes, "Its bytes on the device, where stat hides them, as on btrfs."},
        {0},
    };
    const char *path = cli_parse(argc, argv, USAGE, options, 1, 1).values[0];
    if (cold && warm) {
        cli_misuse("choose one of --cold and --warm");
    }
    if (cold) {
        evict(path);
    }
    if (warm) {
        read_through(path, NULL);
    }

    static struct kernel_tasks kernel;
    memset(buffer, 1, sizeof buffer); /* Takes its page faults out of the timed span. */
    kernel_list(&kernel);
    struct meter start = meter_start();
    uint64_t bytes = read_through(path, NULL);
    struct meter spent = meter_stop(start);
    double kernel_seconds = kernel_seconds_since(&kernel);

    uint64_t sum = 0;
    read_through(path, &sum);
    json_count("bytes", bytes);
    meter_report(spent);
    json_count("block_reads", spent.block_reads);
    json_real("kernel_seconds", kernel_seconds);
    report_proof(spent.read_bytes, stored_bytes ? stored_bytes : stored_bytes_of(path));
    json_count("checksum", sum);
    json_end();
    return 0;
}
