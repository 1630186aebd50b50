/* One pass over the archive, on all threads. */
#pragma once

#include "zsize/sample.h"

/** Totals over every block. */
struct survey {
    uint64_t input_bytes;
    uint64_t vanished;      /* files deleted since they were listed */
    uint64_t blocks;        /* that are not all zeros */
    uint64_t logical_bytes; /* of those */
    uint64_t long_blocks;   /* blocks of files that have several */
    uint64_t long_holes;    /* those of them that are all zeros */
    uint64_t guesses[POOLS_MOST][GUESSES];
    struct space data[POOLS_MOST][SETTINGS_MOST]; /* for the settings that are not sampled */
};

/** Read every block, and print a `block` line for each pool and sampled block, in no fixed order. */
void survey_run(const struct job *job, const struct design *design, struct survey *total);

/** Add guesses to the current JSON line, as `guess0`, `guess1` and so on. */
void survey_report_guesses(const uint64_t guesses[GUESSES]);
