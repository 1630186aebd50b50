/*
 * Which blocks the slow codecs see.
 *
 * A quick codec, the scout, sees every block that is read. From its result come several guesses at the
 * block's space, as if a somewhat better or worse codec had run. Their totals are known exactly, so a sample
 * need only show which blend of guesses a slow codec follows. Each block is drawn independently, and more
 * often when its guesses disagree, as they do near a sector's edge.
 */
#pragma once

#include "zsize/job.h"

/** How many guesses each block gets, and which of them is the scout's own result. */
enum { GUESSES = 10, GUESS_OF_SCOUT = 5 };

/** The plan of the sample. */
struct design {
    struct setting scout;
    double scale;                 /* turns a block's doubt into its weight */
    double effort[SETTINGS_MOST]; /* a block's chance is weight * effort; 0 where all blocks are run */
    bool sampled;                 /* whether any effort is above 0 */
};

/** Plan the sample, by scouting a few hundred blocks. */
struct design sample_design(const struct job *job);

/** The guesses at a block's space, given the size that the scout reached. */
void sample_guess(const struct pool *pool, uint32_t block_size, uint32_t scouted,
                  struct space guesses[GUESSES]);

/** By how many bytes the guesses at a block may well be wrong. */
double sample_error(const struct job *job, uint32_t block_size, uint32_t scouted);

/** A block's weight in the draw. It is above 0. */
double sample_weight(const struct design *design, const struct job *job, uint32_t block_size,
                     uint32_t scouted);

/** A block's draw, from 0 to 1. A setting runs on it if this is below its chance, so samples nest. */
double sample_draw(const struct job *job, uint64_t block_number);
