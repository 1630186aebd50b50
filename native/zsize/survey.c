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
};

/* What was learnt about one block. */
struct finding {
    uint64_t number;
    uint32_t size;
    struct packed scouted;
    double weight;
    uint64_t guesses[POOLS_MOST][GUESSES];
    bool drawn[SETTINGS_MOST];
    struct packed packed[SETTINGS_MOST];
};

void survey_report_guesses(const uint64_t guesses[GUESSES]) {
    for (unsigned i = 0; i < GUESSES; i++) {
        char key[16];
        snprintf(key, sizeof key, "guess%u", i);
        json_count(key, guesses[i]);
    }
}

static void report_finding(const struct job *job, unsigned pool, const struct finding *found) {
    json_text("kind", "block");
    json_count("block", found->number);
    json_count("ashift", job->pools[pool].ashift);
    json_real("weight", found->weight);
    survey_report_guesses(found->guesses[pool]);
    for (unsigned i = 0; i < job->setting_count; i++) {
        if (found->drawn[i]) {
            struct space space = rules_place(&job->pools[pool], found->size, found->packed[i]);
            char key[32];
            snprintf(key, sizeof key, "%s stored", job->settings[i].name);
            json_count(job->settings[i].name, space.used);
            json_count(key, space.stored);
        }
    }
    json_end();
}

static struct packed pack(struct worker *worker, struct packer *packer, uint32_t size) {
    size_t written;
    return packer_pack(packer, worker->in, size, worker->out, &written);
}

static void scout(struct worker *worker, struct finding *found) {
    const struct job *job = worker->shared->job;
    found->scouted = pack(worker, worker->scout, found->size);
    found->weight = sample_weight(worker->shared->design, job, found->size, found->scouted.size);
    for (unsigned pool = 0; pool < job->pool_count; pool++) {
        sample_guess(&job->pools[pool], found->size, found->scouted.size, found->guesses[pool]);
        for (unsigned i = 0; i < GUESSES; i++) {
            worker->sums.guesses[pool][i] += found->guesses[pool][i];
        }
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
        report_finding(job, pool, found);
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
            space_add(&worker->sums.data[pool][i], rules_place(&job->pools[pool], found->size, packed));
        }
    }
}

static void visit(struct worker *worker, uint64_t number) {
    struct survey *sums = &worker->sums;
    struct block block = archive_block(&worker->shared->job->archive, number);
    uint32_t got = reader_read(&worker->reader, block, worker->in);
    if (!got) {
        sums->vanished += block.offset == 0;
        return;
    }
    bool zeros = block_is_zeros(worker->in, block.size);
    bool is_long = block.file->length > block.size;
    sums->input_bytes += got;
    sums->blocks += !zeros;
    sums->logical_bytes += zeros ? 0 : block.size;
    sums->long_blocks += is_long;
    sums->long_holes += is_long && zeros;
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

static void merge(struct survey *total, const struct survey *part) {
    total->input_bytes += part->input_bytes;
    total->vanished += part->vanished;
    total->blocks += part->blocks;
    total->logical_bytes += part->logical_bytes;
    total->long_blocks += part->long_blocks;
    total->long_holes += part->long_holes;
    for (unsigned pool = 0; pool < POOLS_MOST; pool++) {
        for (unsigned i = 0; i < GUESSES; i++) {
            total->guesses[pool][i] += part->guesses[pool][i];
        }
        for (unsigned i = 0; i < SETTINGS_MOST; i++) {
            space_add(&total->data[pool][i], part->data[pool][i]);
        }
    }
}

static void work(void *context, unsigned index) {
    struct shared *shared = context;
    const struct job *job = shared->job;
    struct worker worker = {
        .shared = shared,
        .scout = packer_open(&shared->design->scout, job->pools[0].era),
        .in = must_calloc(job->archive.recordsize, 1),
        .out = must_calloc(packer_bound(job->archive.recordsize), 1),
    };
    for (unsigned i = 0; i < job->setting_count; i++) {
        worker.packers[i] = packer_open(&job->settings[i], job->pools[0].era);
    }

    visit_claimed(&worker, index == 0);
    pthread_mutex_lock(&shared->lock);
    merge(shared->total, &worker.sums);
    pthread_mutex_unlock(&shared->lock);

    for (unsigned i = 0; i < job->setting_count; i++) {
        packer_close(worker.packers[i]);
    }
    packer_close(worker.scout);
    reader_close(&worker.reader);
    free(worker.in);
    free(worker.out);
}

void survey_run(const struct job *job, const struct design *design, struct survey *total) {
    struct shared shared = {.job = job, .design = design, .total = total};
    *total = (struct survey){0};
    pthread_mutex_init(&shared.lock, NULL);
    threads_run(job->threads, work, &shared);
    pthread_mutex_destroy(&shared.lock);
}
