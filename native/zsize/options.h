/* The parts of fs-zsize's command line that are lists or have structure. A mistake exits with status 2. */
#pragma once

#include "zsize/job.h"

/** Set the job's settings from a comma list, and print a `skipped` line for each that is missing here. */
void options_settings(struct job *job, const char *list);

/** What the command line says of pools. The first three are comma lists. */
struct pool_options {
    const char *ashifts;
    const char *raidz;   /* each "PARITY:DISKS", the same after a "d" for a dRAID's stripe, or "none" */
    const char *special; /* each a special_small_blocks or "none" */
    const char *rules;
    bool encrypted;
    bool no_embedding;
};

/** Set the job's pools: one for each combination of the lists. */
void options_pools(struct job *job, const struct pool_options *options);

/** Set the job's record sizes from a comma list. */
void options_recordsizes(struct job *job, const char *list);
