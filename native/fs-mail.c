/* fs-mail: prepare mail for measuring, and do with it what a mail server does. */
#include "lib/cli.h"
#include "lib/flush.h"
#include "lib/json.h"
#include "lib/meter.h"
#include "mail/server.h"
#include "mail/stage.h"
#include "mail/store.h"
#include "mail/synth.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char USAGE[] =
    "Usage: fs-mail COMMAND [OPTIONS] PATH...\n"
    "  stage SRC DST    copy a seeded sample of a Maildir, mbox or folder to the new folder DST\n"
    "  synth DST        write --messages synthetic messages to the new folder DST\n"
    "  deliver SRC DST [-- FLUSH-COMMAND...]\n"
    "                   time delivery to the new Maildir DST, with an fsync per message and a last flush\n"
    "  read DIR         time a read of every message\n"
    "  check DIR        print a checksum of the messages, and the blocks that they occupy";

enum { MOST_SYNTHETIC = 10000000 };

static void report_totals(uint64_t messages, uint64_t bytes) {
    json_count("messages", messages);
    json_count("bytes", bytes);
}

static void run_stage(struct stage_request *request, const char *source, const char *destination) {
    request->source = source;
    request->destination = destination;
    struct stage_result result = stage(request);
    report_totals(result.messages, result.bytes);
    json_count("source_messages", result.source.messages);
    json_count("source_bytes", result.source.bytes);
    json_count("ignored", result.source.ignored);
    json_count("vanished", result.source.vanished);
}

static void run_synth(const char *destination, uint64_t messages, uint64_t seed) {
    if (messages == UINT64_MAX) {
        cli_misuse("synth needs --messages");
    }
    cli_range("messages", messages, 1, MOST_SYNTHETIC);
    store_make_folder(destination);
    report_totals(messages, synth_write(destination, messages, seed));
}

static void run_deliver(char **operands) {
    struct meter start = meter_start();
    struct mail_summary summary = server_deliver(operands[0], operands[1]);
    double before_flush = meter_stop(start).seconds;
    flush_with(operands + 2, operands[1]);
    struct meter spent = meter_stop(start);
    report_totals(summary.messages, summary.bytes);
    json_real("flush_seconds", spent.seconds - before_flush);
    meter_report(spent);
}

static void run_read(const char *path) {
    struct meter start = meter_start();
    struct mail_summary summary = server_read(path);
    struct meter spent = meter_stop(start);
    meter_report(spent);
    json_count("block_reads", spent.block_reads);
    report_totals(summary.messages, summary.bytes);
}

static void run_check(const char *path) {
    struct server_audit audit = server_audit(path);
    char checksum[17];
    snprintf(checksum, sizeof checksum, "%016" PRIx64, audit.checksum);
    report_totals(audit.summary.messages, audit.summary.bytes);
    json_text("checksum", checksum);
    json_count("blocks", audit.blocks);
}

int main(int argc, char **argv) {
    struct stage_request request = {.most_messages = UINT64_MAX, .most_bytes = UINT64_MAX};
    const struct cli_option options[] = {
        {"messages", CLI_COUNT, &request.most_messages, "stage at most, or synthesize, this many messages"},
        {"bytes", CLI_COUNT, &request.most_bytes, "stage about this many bytes at most"},
        {"split-mbox", CLI_FLAG, &request.split_mbox, "stage each message of an mbox as a file"},
        {"attach-every", CLI_COUNT, &request.attach_every, "stage one message in so many with an attachment"},
        {"attach-bytes", CLI_COUNT, &request.attach_bytes, "the attachments' mean size, up to 100 MB"},
        {"seed", CLI_COUNT, &request.seed, "chooses the sample or the text (default 0)"},
        {0},
    };
    struct cli_operands operands = cli_parse(argc, argv, USAGE, options, 2, argc);
    const char *command = operands.values[0];
    char **paths = operands.values + 1;
    int count = operands.count - 1;
    cli_range("messages", request.most_messages, 1, UINT64_MAX);
    cli_range("bytes", request.most_bytes, 1, UINT64_MAX);
    cli_range("attach-bytes", request.attach_bytes, 0, 100000000);

    if (strcmp(command, "stage") == 0 && count == 2) {
        run_stage(&request, paths[0], paths[1]);
    } else if (strcmp(command, "synth") == 0 && count == 1) {
        run_synth(paths[0], request.most_messages, request.seed);
    } else if (strcmp(command, "deliver") == 0 && count >= 2) {
        run_deliver(paths);
    } else if (strcmp(command, "read") == 0 && count == 1) {
        run_read(paths[0]);
    } else if (strcmp(command, "check") == 0 && count == 1) {
        run_check(paths[0]);
    } else {
        cli_misuse("no command is called \"%s\" and takes %d path(s)", command, count);
    }
    json_end();
    return 0;
}
