#include "zsize/timing.h"

#include "lib/fail.h"
#include "lib/json.h"
#include "lib/rng.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    CANDIDATES = 4096,
    BATCH_BYTES = 320 * 1024,
    PIECE_MOST = 128 * 1024, /* of a larger block, only this much is timed */
    DRAWS_MOST = 64,
};

struct piece {
    uint8_t *plain;
    uint8_t *packed;
    uint8_t *restored;
    uint32_t size;
    size_t written;
};

struct batch {
    struct piece pieces[CANDIDATES];
    unsigned count;
    uint64_t bytes;
};

static double cpu_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Memory that is already mapped, so that the first codec does not pay for it. */
static uint8_t *touched(size_t size) {
    return memset(must_calloc(size, 1), 1, size);
}

static void add_piece(struct batch *batch, struct reader *reader, struct block block) {
    uint8_t *plain = must_calloc(block.size, 1);
    if (!reader_read(reader, block, plain) || block_is_zeros(plain, block.size)) {
        free(plain);
        return;
    }
    batch->pieces[batch->count++] = (struct piece){
        .plain = plain,
        .packed = touched(packer_bound(block.size)),
        .restored = touched(block.size),
        .size = block.size,
    };
    batch->bytes += block.size;
}

static int by_size(const void *a, const void *b) {
    const struct block *left = a;
    const struct block *right = b;
    if (left->size != right->size) {
        return left->size < right->size ? -1 : 1;
    }
    return (left->file > right->file) - (left->file < right->file);
}

/* Cost per byte depends on a block's size, so take even steps through random blocks sorted by size. */
static void draw_batch(struct batch *batch, const struct archive *archive, struct rng *rng) {
    struct block *candidates = must_calloc(CANDIDATES, sizeof *candidates);
    uint64_t bytes = 0;
    for (struct block *block = candidates; block < candidates + CANDIDATES; block++) {
        *block = archive_block(archive, rng_below(rng, archive->blocks));
        block->size = block->size < PIECE_MOST ? block->size : PIECE_MOST;
        bytes += block->size;
    }
    qsort(candidates, CANDIDATES, sizeof *candidates, by_size);
    uint64_t wanted = archive->logical_bytes < BATCH_BYTES ? archive->logical_bytes : BATCH_BYTES;
    uint64_t step = bytes / wanted < CANDIDATES ? bytes / wanted : CANDIDATES;
    struct reader reader = {0};
    for (uint64_t i = rng_below(rng, step); i < CANDIDATES; i += step) {
        add_piece(batch, &reader, candidates[i]);
    }
    reader_close(&reader);
    free(candidates);
}

static void empty_batch(struct batch *batch) {
    for (struct piece *piece = batch->pieces; piece < batch->pieces + batch->count; piece++) {
        free(piece->plain);
        free(piece->packed);
        free(piece->restored);
    }
    batch->count = 0;
    batch->bytes = 0;
}

static void time_setting(struct batch *batch, struct packer *packer, const char *name, uint32_t recordsize,
                         unsigned repetition) {
    struct piece *end = batch->pieces + batch->count;
    double start = cpu_now();
    for (struct piece *piece = batch->pieces; piece < end; piece++) {
        packer_pack(packer, piece->plain, piece->size, piece->packed, &piece->written);
    }
    double packed = cpu_now();
    for (struct piece *piece = batch->pieces; piece < end; piece++) {
        if (piece->written) {
            packer_unpack(packer, piece->packed, piece->written, piece->restored, piece->size);
        }
    }
    double unpacked = cpu_now();
    for (struct piece *piece = batch->pieces; piece < end; piece++) {
        if (piece->written && memcmp(piece->plain, piece->restored, piece->size) != 0) {
            fail("%s did not restore a block; reinstall its library", name);
        }
        memset(piece->restored, 1, piece->size);
    }
    json_text("kind", "timing");
    json_text("compression", name);
    json_count("recordsize", recordsize);
    json_count("repetition", repetition);
    json_count("bytes", batch->bytes);
    json_real("compress_seconds", packed - start);
    json_real("decompress_seconds", unpacked - packed);
    json_end();
}

/* Have a codec allocate and map its tables, as a running ZFS has, without showing it the batch. */
static struct packer *open_warm(const struct setting *setting, const struct job *job) {
    uint32_t size = job->archive.recordsize < PIECE_MOST ? job->archive.recordsize : PIECE_MOST;
    struct packer *packer = packer_open(setting, job->pools[0].era);
    uint8_t *plain = touched(size);
    uint8_t *packed = touched(packer_bound(size));
    size_t written;
    packer_pack(packer, plain, size, packed, &written);
    if (written) {
        packer_unpack(packer, packed, written, plain, size);
    }
    free(plain);
    free(packed);
    return packer;
}

static void time_settings(struct batch *batch, const struct job *job, struct rng *rng, unsigned repetition) {
    unsigned order[SETTINGS_MOST] = {0};
    for (unsigned i = 0; i < job->setting_count; i++) {
        uint64_t other = rng_below(rng, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (unsigned i = 0; i < job->setting_count; i++) {
        const struct setting *setting = &job->settings[order[i]];
        if (setting_can_be_timed(setting)) {
            struct packer *packer = open_warm(setting, job);
            time_setting(batch, packer, setting->name, job->archive.recordsize, repetition);
            packer_close(packer);
        }
    }
}

uint32_t timing_piece(const struct archive *archive) {
    return archive->largest_block < PIECE_MOST ? archive->largest_block : PIECE_MOST;
}

void timing_run(const struct job *job, unsigned repetitions) {
    struct batch *batch = must_calloc(1, sizeof *batch);
    struct rng rng = {rng_derive(job->seed, UINT64_MAX)};
    for (unsigned repetition = 0; repetition < repetitions; repetition++) {
        /* Holes cost no codec anything, and a sparse file may have little else. */
        for (unsigned draws = 0; job->archive.blocks && draws < DRAWS_MOST && !batch->count; draws++) {
            draw_batch(batch, &job->archive, &rng);
        }
        if (batch->count) {
            time_settings(batch, job, &rng, repetition);
        }
        empty_batch(batch);
    }
    free(batch);
}
