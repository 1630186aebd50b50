#include "zsize/survey.h"

#include "lib/fail.h"
#include "lib/json.h"
#include "lib/os.h"
#include "lib/threads.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCKS_PER_CLAIM = 4 };
static const double PROGRESS_SECONDS = 0.5;

struct shared {
    const struct job *job;
    const struct design *design;
    struct survey *total;
    atomic_uint_fast64_t next_block;
    pthread_mutex_t lock; /* guards stdout and `total` */
};

struct worker {
    struct shared *shared;
    struct survey sums;
    struct reader reader;
    struct packer *scout;
    struct packer *packers[SETTINGS_MOST];
    uint8_t *in;
    uint8_t *out;
    struct space uncompressed[POOLS_MOST]; /* the block in hand */
};

/* What was learnt about one block. */
struct finding {
    uint64_t number;
    uint32_t size;
    struct packed scouted;
    double weight;
    bool drawn[SETTINGS_MOST];
    struct packed packed[SETTINGS_MOST];
};

void survey_report_guesses(const struct pool *pool, const struct space guesses[GUESSES]) {
    for (unsigned i = 0; i < GUESSES; i++) {
        char key[16];
        snprintf(key, sizeof key, "guess%u", i);
        json_count(key, guesses[i].used);
        if (pool->special) {
            snprintf(key, sizeof key, "special%u", i);
            json_count(key, guesses[i].special);
        }
    }
}

static void report_finding(const struct job *job, const struct pool *pool, const struct finding *found) {
    struct space guesses[GUESSES];
    sample_guess(pool, found->size, found->scouted.size, guesses);
    json_text("kind", "block");
    json_count("block", found->number);
    json_count("recordsize", job->archive.recordsize);
    json_count("pool", (uint64_t)(pool - job->pools));
    json_count("ashift", pool->ashift);
    json_real("weight", found->weight);
    json_real("error", sample_error(job, found->size, found->scouted.size));
    survey_report_guesses(pool, guesses);
    for (unsigned i = 0; i < job->setting_count; i++) {
        if (found->drawn[i]) {
            struct space space = rules_place(pool, found->size, found->packed[i]);
            char key[32];
            json_count(job->settings[i].name, space.used);
            snprintf(key, sizeof key, "%s stored", job->settings[i].name);
            json_count(key, space.stored);
            if (pool->special) {
                snprintf(key, sizeof key, "%s special", job->settings[i].name);
                json_count(key, space.special);
            }
        }
    }
    json_end();
}

static struct packed pack(struct worker *worker, struct packer *packer, uint32_t size) {
    return packer_measure(packer, worker->in, size, worker->out);
}

static void moments_add(struct moments *moments, struct space space, struct space uncompressed) {
    moments->squares += (double)space.used * (double)space.used;
    moments->products += (double)space.used * (double)uncompressed.used;
}

static void scout(struct worker *worker, struct finding *found) {
    const struct job *job = worker->shared->job;
    found->scouted = pack(worker, worker->scout, found->size);
    found->weight = sample_weight(worker->shared->design, job, found->size, found->scouted.size);
    for (unsigned pool = 0; pool < job->pool_count; pool++) {
        struct pool_sums *sums = &worker->sums.pools[pool];
        struct space guesses[GUESSES];
        sample_guess(&job->pools[pool], found->size, found->scouted.size, guesses);
        for (unsigned i = 0; i < GUESSES; i++) {
            space_add(&sums->guesses[i], guesses[i]);
        }
        moments_add(&sums->scout_moments, guesses[GUESS_OF_SCOUT], worker->uncompressed[pool]);
    }
}

/* Run the sampled settings that draw this block. */
static void run_drawn(struct worker *worker, struct finding *found) {
    struct shared *shared = worker->shared;
    const struct job *job = shared->job;
    double draw = sample_draw(job, found->number);
    bool any = false;
    for (unsigned i = 0; i < job->setting_count; i++) {
        found->drawn[i] = draw < found->weight * shared->design->effort[i];
        if (found->drawn[i]) {
            found->packed[i] = pack(worker, worker->packers[i], found->size);
            any = true;
        }
    }
    for (unsigned pool = 0; any && pool < job->pool_count; pool++) {
        pthread_mutex_lock(&shared->lock);
        report_finding(job, &job->pools[pool], found);
        pthread_mutex_unlock(&shared->lock);
    }
}

/* Run the settings that see every block. */
static void run_exact(struct worker *worker, const struct finding *found, bool zeros) {
    const struct job *job = worker->shared->job;
    const struct design *design = worker->shared->design;
    for (unsigned i = 0; i < job->setting_count; i++) {
        if (design->effort[i] || (zeros && job->settings[i].method != METHOD_OFF)) {
            continue;
        }
        bool known = design->sampled && strcmp(job->settings[i].name, design->scout.name) == 0;
        struct packed packed = known ? found->scouted : pack(worker, worker->packers[i], found->size);
        for (unsigned pool = 0; pool < job->pool_count; pool++) {
            struct space space = rules_place(&job->pools[pool], found->size, packed);
            space_add(&worker->sums.pools[pool].data[i], space);
            moments_add(&worker->sums.pools[pool].moments[i], space, worker->uncompressed[pool]);
        }
    }
}

static void note_uncompressed(struct worker *worker, uint32_t size) {
    const struct job *job = worker->shared->job;
    for (unsigned pool = 0; pool < job->pool_count; pool++) {
        struct space space = worker->uncompressed[pool] = rules_place(&job->pools[pool], size, PACKED_NOT);
        space_add(&worker->sums.pools[pool].seen, space);
        worker->sums.pools[pool].seen_squares += (double)space.used * (double)space.used;
    }
}

static void visit(struct worker *worker, uint64_t number) {
    struct survey *sums = &worker->sums;
    struct block block = archive_block(&worker->shared->job->archive, number);
    uint32_t got = reader_read(&worker->reader, block, worker->in);
    note_uncompressed(worker, block.size);
    sums->read_bytes += got;
    sums->lost_bytes += block_length(block) - got;
    if (!got) {
        *(worker->reader.refused ? &sums->refused : &sums->vanished) += block.leads;
        sums->refused_bytes += worker->reader.refused ? block_length(block) : 0;
        return;
    }
    bool zeros = block_is_zeros(worker->in, block.size);
    bool is_long = block.file->length > block.size;
    sums->blocks += !zeros;
    sums->logical_bytes += zeros ? 0 : block.size;
    sums->zero_bytes += zeros ? block.size : 0;
    sums->long_blocks += is_long;
    sums->long_holes += is_long && zeros;
    sums->leading_blocks += is_long && block.leads;
    sums->leading_holes += is_long && block.leads && zeros;
    struct finding found = {.number = number, .size = block.size};
    if (worker->shared->design->sampled && !zeros) {
        scout(worker, &found);
        run_drawn(worker, &found);
    }
    run_exact(worker, &found, zeros);
}

static void report_progress(struct shared *shared, uint64_t done) {
    pthread_mutex_lock(&shared->lock);
    json_text("kind", "progress");
    json_count("done", done);
    json_count("total", shared->job->archive.blocks);
    json_end();
    pthread_mutex_unlock(&shared->lock);
}

static void visit_claimed(struct worker *worker, bool reports) {
    struct shared *shared = worker->shared;
    uint64_t blocks = shared->job->archive.blocks;
    double reported = os_now();
    for (uint64_t first; (first = atomic_fetch_add(&shared->next_block, BLOCKS_PER_CLAIM)) < blocks;) {
        if (reports && os_now() - reported > PROGRESS_SECONDS) {
            report_progress(shared, first);
            reported = os_now();
        }
        for (uint64_t number = first; number < first + BLOCKS_PER_CLAIM && number < blocks; number++) {
            visit(worker, number);
        }
    }
}

static void merge_moments(struct moments *total, struct moments part) {
    total->squares += part.squares;
    total->products += part.products;
}

static void merge_pool(struct pool_sums *total, const struct pool_sums *part) {
    space_add(&total->seen, part->seen);
    total->seen_squares += part->seen_squares;
    merge_moments(&total->scout_moments, part->scout_moments);
    for (unsigned i = 0; i < GUESSES; i++) {
        space_add(&total->guesses[i], part->guesses[i]);
    }
    for (unsigned i = 0; i < SETTINGS_MOST; i++) {
        space_add(&total->data[i], part->data[i]);
        merge_moments(&total->moments[i], part->moments[i]);
    }
}

static void merge(struct survey *total, const struct survey *part, unsigned pools) {
    total->read_bytes += part->read_bytes;
    total->lost_bytes += part->lost_bytes;
    total->vanished += part->vanished;
    total->refused += part->refused;
    total->refused_bytes += part->refused_bytes;
    total->blocks += part->blocks;
    total->logical_bytes += part->logical_bytes;
    total->zero_bytes += part->zero_bytes;
    total->long_blocks += part->long_blocks;
    total->long_holes += part->long_holes;
    total->leading_blocks += part->leading_blocks;
    total->leading_holes += part->leading_holes;
    for (unsigned pool = 0; pool < pools; pool++) {
        merge_pool(&total->pools[pool], &part->pools[pool]);
    }
}

static void work(void *context, unsigned index) {
    struct shared *shared = context;
    const struct job *job = shared->job;
    struct worker worker = {
        .shared = shared,
        .sums.pools = must_calloc(job->pool_count, sizeof(struct pool_sums)),
        .scout = packer_open(&shared->design->scout, job->pools[0].era),
        .in = must_calloc(job->archive.recordsize, 1),
        .out = must_calloc(packer_bound(job->archive.recordsize), 1),
    };
    for (unsigned i = 0; i < job->setting_count; i++) {
        worker.packers[i] = packer_open(&job->settings[i], job->pools[0].era);
    }

    visit_claimed(&worker, index == 0);
    pthread_mutex_lock(&shared->lock);
    merge(shared->total, &worker.sums, job->pool_count);
    pthread_mutex_unlock(&shared->lock);

    for (unsigned i = 0; i < job->setting_count; i++) {
        packer_close(worker.packers[i]);
    }
    packer_close(worker.scout);
    reader_close(&worker.reader);
    free(worker.sums.pools);
    free(worker.in);
    free(worker.out);
}

void survey_run(const struct job *job, const struct design *design, struct survey *total) {
    struct shared shared = {.job = job, .design = design, .total = total};
    *total = (struct survey){.pools = must_calloc(job->pool_count, sizeof(struct pool_sums))};
    pthread_mutex_init(&shared.lock, NULL);
    threads_run(job->threads, work, &shared);
    pthread_mutex_destroy(&shared.lock);
}
