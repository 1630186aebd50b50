/* fs-sample: make the compression study's files, and time what it costs to write and to decode them. */
#include "lib/cli.h"
#include "lib/codec.h"
#include "lib/content.h"
#include "lib/fail.h"
#include "lib/flush.h"
#include "lib/io.h"
#include "lib/json.h"
#include "lib/meter.h"
#include "lib/os.h"
#include "lib/whole.h"
#include "sample/crowd.h"
#include "sample/kinds.h"
#include "sample/rate.h"

#include <fcntl.h>
#include <stdlib.h>

static const char USAGE[] =
    "Usage: fs-sample COMMAND [OPTIONS] PATH...\n\n"
    "  make OUT                    Create a seeded file of --kind and --size.\n"
    "  crowd DIR                   Create a folder of --files small files.\n"
    "  write IN OUT [-- FLUSH...]  Time a new copy of IN, which is loaded first.\n"
    "  change FILE [-- FLUSH...]   Time a change to 4 KiB in the middle of FILE. This alters FILE.\n"
    "  time OUT -- TOOL...         Time another program that writes OUT.\n"
    "  rate IN                     Time --codec in memory, in 64 KiB chunks.\n\n"
    "A write is timed to the end of the file's flush, and of the command FLUSH if there is one.";

static struct {
    const char *kind;
    const char *codec;
    const char *lzfse;
    uint64_t size;
    uint64_t files;
    uint64_t seed;
    bool attributes;
} settings = {.kind = "text", .codec = "zlib-5"};

static void report_and_free(struct whole file) {
    json_count("bytes", file.size);
    json_count("checksum", content_sum(file.data, file.size, 0));
    free(file.data);
}

static void finish_write(int fd, const char *path, char **flush) {
    os_flush_file(fd, path);
    io_close(fd, path);
    if (flush[0]) {
        flush_with(flush, path);
    }
}

static void make(char **arguments) {
    enum kind kind;
    if (!kind_parse(settings.kind, &kind)) {
        cli_misuse("--kind must be text, executable, pdf or compressed, not '%s'", settings.kind);
    }
    cli_range("size", settings.size, 0, INT32_MAX);
    struct whole file = {must_calloc(settings.size, 1), settings.size};
    kind_fill(kind, settings.seed, file.data, file.size);
    io_close(whole_create(arguments[0], file.data, file.size), arguments[0]);
    report_and_free(file);
}

static void crowd(char **arguments) {
    crowd_create(arguments[0], settings.files, settings.seed, settings.attributes);
    json_count("files", settings.files);
}

static void write_copy(char **arguments) {
    struct whole file = whole_load(arguments[0]);
    struct meter start = meter_start();
    finish_write(whole_create(arguments[1], file.data, file.size), arguments[1], arguments + 2);
    meter_report(meter_stop(start));
    report_and_free(file);
}

static void change(char **arguments) {
    const char *path = arguments[0];
    unsigned char page[4096];
    uint64_t size;

    struct meter start = meter_start();
    int fd = whole_open(path, O_RDWR, &size);
    uint64_t offset = size / 2 / sizeof page * sizeof page;
    size_t length = io_read_at(fd, page, sizeof page, offset, path);
    for (size_t i = 0; i < length; i++) {
        page[i] ^= 1;
    }
    io_write_at(fd, page, length, offset, path);
    finish_write(fd, path, arguments + 1);
    meter_report(meter_stop(start));

    report_and_free(whole_load(path));
}

static void time_tool(char **arguments) {
    double start = os_now();
    flush_with(arguments + 1, arguments[0]);
    finish_write(io_open(arguments[0], O_RDONLY), arguments[0], (char *[]){NULL});
    json_real("seconds", os_now() - start);
}

static void rate(char **arguments) {
    enum codec_kind kind;
    int level;
    if (!codec_parse(settings.codec, &kind, &level)) {
        cli_misuse("--codec must be one such as zlib-5, lz4 or zstd-3, not '%s'", settings.codec);
    }
    if (settings.lzfse) {
        codec_use_open_source_lzfse(settings.lzfse);
    }
    if (codec_missing(kind)) {
        json_text("missing", codec_missing(kind));
        return;
    }
    struct codec *codec = codec_open(kind, level);
    if (!codec) {
        fail("not enough memory for %s", settings.codec);
    }
    struct whole file = whole_load(arguments[0]);
    struct rate measured = rate_measure(codec, file, arguments[0]);
    json_count("bytes", file.size);
    json_count("stored_bytes", measured.stored_bytes);
    json_real("compress_seconds", measured.compress_seconds);
    json_real("decompress_seconds", measured.decompress_seconds);
    codec_close(codec);
    free(file.data);
}

int main(int argc, char **argv) {
    enum { MANY = 64 };
    static const struct cli_command commands[] = {
        {"make", 1, 1, make},        {"crowd", 1, 1, crowd},       {"write", 2, MANY, write_copy},
        {"change", 1, MANY, change}, {"time", 2, MANY, time_tool}, {"rate", 1, 1, rate},
        {0},
    };
    const struct cli_option options[] = {
        {"kind", CLI_TEXT, &settings.kind, "make: text (default), executable, pdf or compressed."},
        {"size", CLI_COUNT, &settings.size, "make: the size in bytes, below 2 GiB."},
        {"seed", CLI_COUNT, &settings.seed, "make, crowd: the seed of the content."},
        {"files", CLI_COUNT, &settings.files, "crowd: how many files."},
        {"attributes", CLI_FLAG, &settings.attributes, "crowd: give each an attribute (HFS+ and APFS only)."},
        {"codec", CLI_TEXT, &settings.codec, "rate: a codec and level (default zlib-5)."},
        {"lzfse", CLI_TEXT, &settings.lzfse, "rate: a library with Apple's open-source LZFSE and LZVN."},
        {0},
    };
    struct cli_operands operands = cli_parse(argc, argv, USAGE, options, 2, MANY + 1);
    cli_dispatch(operands, commands);
    json_end();
    return 0;
}
