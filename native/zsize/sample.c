#include "zsize/sample.h"

#include "lib/fail.h"
#include "lib/rng.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Counts of blocks of up to USUAL_BLOCK. Larger ones are fewer, down to FEWEST_BLOCKS. */
enum { PILOT_BLOCKS = 512, SAMPLE_BLOCKS = 100, USUAL_BLOCK = 128 * 1024, FEWEST_BLOCKS = 24 };

/* From a codec much better than the scout to one much worse. The last guess is no compression. */
static const double STRETCHES[GUESSES - 1] = {-0.4, -0.26, -0.17, -0.1, -0.05, 0, 0.5, 1, 1.6};

/* Codecs differ least on blocks that hardly shrink, so the stretch fades as the saving does. */
static struct space guess(const struct pool *pool, uint32_t block_size, uint32_t scouted, double stretch) {
    double saving = fmax(0, 1 - (double)scouted / block_size);
    uint32_t size = (uint32_t)ceil(scouted * (1 + stretch * saving));
    return rules_place(pool, block_size, (struct packed){.size = size, .room = size});
}

void sample_guess(const struct pool *pool, uint32_t block_size, uint32_t scouted,
                  struct space guesses[GUESSES]) {
    for (unsigned i = 0; i < GUESSES - 1; i++) {
        guesses[i] = guess(pool, block_size, scouted, STRETCHES[i]);
    }
    guesses[GUESSES - 1] = rules_place(pool, block_size, PACKED_NOT);
}

double sample_error(const struct job *job, uint32_t block_size, uint32_t scouted) {
    double error = 0.02 * block_size + 0.2 * scouted;
    for (const struct pool *pool = job->pools; pool < job->pools + job->pool_count; pool++) {
        double better = (double)guess(pool, block_size, scouted, -0.3).used;
        double worse = (double)guess(pool, block_size, scouted, 0.1).used;
        error += (worse - better) / job->pool_count;
    }
    return error;
}

/*
 * The likely error, over a power of the cost of looking. Neyman's allocation has the square
 * root, but where a few long files hold most bytes that leaves too few blocks to fit the blend.
 */
static double doubt(const struct job *job, uint32_t block_size, uint32_t scouted) {
    return sample_error(job, block_size, scouted) / pow(block_size, 0.75);
}

double sample_weight(const struct design *design, const struct job *job, uint32_t block_size,
                     uint32_t scouted) {
    return design->scale * doubt(job, block_size, scouted);
}

double sample_draw(const struct job *job, uint64_t block_number) {
    struct rng rng = {rng_derive(job->seed, block_number)};
    return rng_unit(&rng);
}

/* How many times the slowest codecs' sample a setting can afford; 0 for all blocks. */
static double effort_of(const struct setting *setting, const struct setting *scout) {
    if (setting->method == METHOD_LZJB && scout->method != METHOD_LZJB) {
        return 24;
    }
    if (setting->method != METHOD_LIBRARY || setting->kind == CODEC_LZ4 ||
        (setting->kind == CODEC_ZSTD && setting->level > 0 && setting->level <= 3) ||
        strcmp(setting->name, scout->name) == 0) {
        return 0;
    }
    return setting->kind == CODEC_LZMA || setting->level > 10 ? 1 : 2;
}

static double blocks_for(const struct archive *archive, double usual) {
    return fmax(FEWEST_BLOCKS, usual * USUAL_BLOCK / fmax(USUAL_BLOCK, archive->largest_block));
}

/* Many recordsizes share the samples of two. */
static double share_of(const struct job *job) {
    return fmin(1, 2.0 / job->recordsize_count);
}

static double sample_bytes(const struct job *job) {
    return share_of(job) * (double)job->sample_bytes;
}

static double sample_blocks(const struct job *job) {
    return fmax(FEWEST_BLOCKS * 2 / 3, share_of(job) * blocks_for(&job->archive, SAMPLE_BLOCKS));
}

/* The scale at which the sample should have its bytes, and enough blocks for an interval. */
static double pilot(const struct job *job, const struct setting *scout) {
    const struct archive *archive = &job->archive;
    struct packer *packer = packer_open(scout, job->pools[0].era);
    uint8_t *in = must_calloc(archive->recordsize, 1);
    uint8_t *out = must_calloc(packer_bound(archive->recordsize), 1);
    struct reader reader = {0};
    uint64_t stride = archive->logical_bytes / (uint64_t)blocks_for(archive, PILOT_BLOCKS) + 1;
    uint64_t passed = 0;
    double blocks = 0;
    double bytes = 0;
    for (uint64_t number = 0; number < archive->blocks; number++) {
        /* A block stands for the strides that end in it, so large blocks are not missed. */
        struct block block = archive_block(archive, number);
        uint64_t strides = (passed + block.size) / stride - passed / stride;
        passed += block.size;
        if (strides && reader_read(&reader, block, in) && !block_is_zeros(in, block.size)) {
            uint32_t scouted = packer_measure(packer, in, block.size, out).size;
            double share = doubt(job, block.size, scouted) * (double)(strides * stride);
            bytes += share;
            blocks += share / block.size;
        }
    }
    reader_close(&reader);
    packer_close(packer);
    free(in);
    free(out);
    return bytes ? fmax(sample_bytes(job) / bytes, sample_blocks(job) / blocks) : 1;
}

struct design sample_design(const struct job *job) {
    struct design design = {.scout = setting_first_present((const char *[]){"zstd-1", "gzip-1", "lzjb"})};
    for (unsigned i = 0; job->sample_bytes && i < job->setting_count; i++) {
        /* A sample of more than half is not worth its uncertainty. */
        double effort = effort_of(&job->settings[i], &design.scout);
        if (effort && 2 * effort * sample_bytes(job) < (double)job->archive.logical_bytes &&
            2 * effort * sample_blocks(job) < (double)job->archive.blocks) {
            design.effort[i] = effort;
            design.sampled = true;
        }
    }
    design.scale = design.sampled ? pilot(job, &design.scout) : 0;
    return design;
}
