/* One pass over the archive, on all threads. */
#pragma once

#include "zsize/sample.h"

/** For a variance: the sums of each block's space times itself, and times its uncompressed space. */
struct moments {
    double squares;
    double products;
};

/** One pool's totals. */
struct pool_sums {
    struct space seen; /* the blocks that were to be read, uncompressed */
    double seen_squares;
    struct space guesses[GUESSES];
    struct moments scout_moments;
    struct space data[SETTINGS_MOST]; /* for the settings that are not sampled */
    struct moments moments[SETTINGS_MOST];
};

/** Totals over the blocks that are read. */
struct survey {
    uint64_t read_bytes;
    uint64_t lost_bytes;    /* listed, but then gone or refused */
    uint64_t vanished;      /* files deleted since they were listed */
    uint64_t refused;       /* files that could not be opened after all */
    uint64_t refused_bytes;
    uint64_t blocks;        /* that are not all zeros */
    uint64_t logical_bytes; /* of those */
    uint64_t zero_bytes;    /* of the others */
    uint64_t long_blocks;   /* blocks of files that have several */
    uint64_t long_holes;    /* those of them that are all zeros */
    uint64_t leading_blocks; /* the same two, for each such file's first block */
    uint64_t leading_holes;
    struct pool_sums *pools; /* the caller frees it */
};

/** Read the blocks, and print a `block` line for each pool and sampled block, in no fixed order. */
void survey_run(const struct job *job, const struct design *design, struct survey *total);

/** Add guesses to the current JSON line, from `guess0` and, with a special device, from `special0`. */
void survey_report_guesses(const struct pool *pool, const struct space guesses[GUESSES]);
