/* The cost of a span of work: time on a monotonic clock, CPU time, and reads that reached a device. */
#pragma once

#include <stdint.h>

/** The process's counters, or after meter_stop() their growth. All threads count. */
struct meter {
    double seconds;
    double user_seconds;
    double system_seconds;
    int64_t read_bytes; /* negative where the system does not count them */
    uint64_t block_reads; /* getrusage()'s count: requests on FreeBSD, and sectors on Linux */
};

/** Begin a span. */
struct meter meter_start(void);

/** What has been spent since `start`. */
struct meter meter_stop(struct meter start);

/** Add `seconds`, `user_seconds`, `system_seconds` and `read_bytes` to the current JSON line. */
void meter_report(struct meter spent);
