#include "lib/meter.h"

#include "lib/json.h"
#include "lib/os.h"

#include <sys/resource.h>

static void read_usage(struct meter *meter) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    meter->user_seconds = (double)usage.ru_utime.tv_sec + (double)usage.ru_utime.tv_usec / 1e6;
    meter->system_seconds = (double)usage.ru_stime.tv_sec + (double)usage.ru_stime.tv_usec / 1e6;
    meter->read_bytes = os_bytes_read();
    meter->block_reads = (uint64_t)usage.ru_inblock;
}

struct meter meter_start(void) {
    struct meter now;
    read_usage(&now);
    now.seconds = os_now();
    return now;
}

struct meter meter_stop(struct meter start) {
    struct meter spent = {.seconds = os_now() - start.seconds};
    read_usage(&spent);
    spent.user_seconds -= start.user_seconds;
    spent.system_seconds -= start.system_seconds;
    spent.block_reads -= start.block_reads;
    if (spent.read_bytes >= 0) {
        spent.read_bytes -= start.read_bytes;
    }
    return spent;
}

void meter_report(struct meter spent) {
    json_real("seconds", spent.seconds);
    json_real("user_seconds", spent.user_seconds);
    json_real("system_seconds", spent.system_seconds);
    if (spent.read_bytes < 0) {
        json_null("read_bytes");
    } else {
        json_count("read_bytes", (uint64_t)spent.read_bytes);
    }
}
