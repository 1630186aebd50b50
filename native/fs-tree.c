/* fs-tree: make, age and verify a seeded tree of files. */
#include "lib/cli.h"
#include "lib/fail.h"
#include "lib/flush.h"
#include "lib/json.h"
#include "lib/meter.h"
#include "tree/plan.h"
#include "tree/store.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

static const char USAGE[] =
    "Usage: fs-tree create|age|verify --files N [OPTIONS] DIR [-- FLUSH-COMMAND...]\n"
    "\n"
    "Make, age and verify a tree three folders deep, with ten files to a leaf and sizes that fall as 1/x^2.\n"
    "The options alone determine the tree, so give the same ones each time, and change only --cycle.\n"
    "\n"
    "  create  Write the tree into DIR, which is new or empty. With --cycle, a fresh copy of the aged tree.\n"
    "  age     Take the tree from the cycle before --cycle to that one. Half of the files drawn are\n"
    "          rewritten; the others are deleted, and as many are added to leaves drawn at random.\n"
    "  verify  Check that DIR holds the tree of --cycle, byte for byte, and nothing else.\n"
    "\n"
    "The time of create and age includes flushing the volume, or running FLUSH-COMMAND.";

struct job {
    const char *root;
    char *const *flush_command;
    uint64_t every;
    struct plan plan;
    struct store *store;
};

static void create(struct job *job) {
    if (store_count_entries(job->store, 0, 0)) {
        fail("%s is not empty: give a new or empty folder", job->root);
    }
    const struct file *file = job->plan.files;
    const struct file *end = file + job->plan.recipe.files;
    for (uint32_t leaf = 0; leaf < job->plan.leaves; leaf++) {
        for (int depth = 1; depth <= 3; depth++) {
            if (plan_starts_folder(leaf, depth)) {
                store_make_folder(job->store, leaf, depth);
            }
        }
        for (; file < end && file->leaf == leaf; file++) {
            store_add(job->store, file);
        }
    }
    flush_with(job->flush_command, job->root);
}

static void apply_step(void *store, const struct file *before, const struct file *after) {
    if (before->leaf == after->leaf && before->serial == after->serial) {
        store_rewrite(store, after);
    } else {
        store_remove(store, before);
        store_add(store, after);
    }
}

static void age(struct job *job) {
    plan_age(&job->plan, (uint16_t)job->plan.recipe.cycle, apply_step, job->store);
    flush_with(job->flush_command, job->root);
}

static void expect_entries(struct job *job, uint32_t leaf, int depth, uint64_t expected) {
    uint64_t found = store_count_entries(job->store, leaf, depth);
    if (found != expected) {
        char folder[PLAN_PATH] = "";
        if (depth) {
            plan_folder_path(leaf, depth, folder);
        }
        fail("%s/%s holds %" PRIu64 " entries, not %" PRIu64 ": it was changed, or made with other options",
             job->root, folder, found, expected);
    }
}

static void verify_folders(struct job *job) {
    expect_entries(job, 0, 0, plan_folders(&job->plan, 1));
    for (int depth = 1; depth <= 2; depth++) {
        uint32_t left = plan_folders(&job->plan, depth + 1);
        for (uint32_t leaf = 0; leaf < job->plan.leaves; leaf++) {
            if (plan_starts_folder(leaf, depth)) {
                uint32_t children = left < PLAN_FANOUT ? left : PLAN_FANOUT;
                expect_entries(job, leaf, depth, children);
                left -= children;
            }
        }
    }
}

static void verify(struct job *job) {
    verify_folders(job);
    const struct file *file = job->plan.files;
    const struct file *end = file + job->plan.recipe.files;
    for (uint32_t leaf = 0; leaf < job->plan.leaves; leaf++) {
        bool sampled = leaf % job->every == 0;
        const struct file *first = file;
        for (; file < end && file->leaf == leaf; file++) {
            if (sampled) {
                store_check(job->store, file);
            }
        }
        if (sampled) {
            expect_entries(job, leaf, 3, (uint64_t)(file - first));
        }
    }
}

typedef void command(struct job *job);

static command *command_named(const char *name) {
    if (strcmp(name, "create") == 0) {
        return create;
    }
    if (strcmp(name, "age") == 0) {
        return age;
    }
    if (strcmp(name, "verify") == 0) {
        return verify;
    }
    cli_misuse("%s is not a command: give create, age or verify", name);
}

/* The plan of the tree that `run` starts from or works towards. */
static struct plan plan_for(command *run, struct recipe recipe) {
    struct plan plan = plan_new(recipe);
    for (uint16_t cycle = 1; cycle <= recipe.cycle - (run == age); cycle++) {
        plan_age(&plan, cycle, NULL, NULL);
    }
    if (run != age) {
        plan_sort(&plan);
    }
    return plan;
}

static void report(const struct job *job, struct meter spent) {
    const struct plan *plan = &job->plan;
    json_count("cycle", plan->recipe.cycle);
    json_count("files", plan->recipe.files);
    json_count("dirs", plan_folders(plan, 1) + plan_folders(plan, 2) + plan_folders(plan, 3));
    json_count("bytes", plan_bytes(plan));
    json_count("handled_bytes", store_bytes(job->store));
    meter_report(spent);
    json_end();
}

int main(int argc, char **argv) {
    struct recipe recipe = {.seed = 1, .min_size = 1024, .max_size = 1 << 20, .churn = 0.02, .hot = 1};
    struct job job = {.every = 1};
    const struct cli_option options[] = {
        {"files", CLI_COUNT, &recipe.files, "how many files the tree holds"},
        {"seed", CLI_COUNT, &recipe.seed, "decides sizes, content and ageing (1)"},
        {"min-size", CLI_COUNT, &recipe.min_size, "the least size of a file, in bytes (1024)"},
        {"max-size", CLI_COUNT, &recipe.max_size, "the greatest size of a file, in bytes (1048576)"},
        {"cycle", CLI_COUNT, &recipe.cycle, "the cycle of ageing, where 0 is the new tree (0)"},
        {"churn", CLI_REAL, &recipe.churn, "the share of the files that a cycle touches (0.02)"},
        {"hot", CLI_REAL, &recipe.hot, "the share of the leaves to which all changes are confined (1)"},
        {"every", CLI_COUNT, &job.every, "verify reads only every Nth leaf (1)"},
        {0},
    };
    struct cli_operands operands = cli_parse(argc, argv, USAGE, options, 2, argc);
    command *run = command_named(operands.values[0]);
    job.root = operands.values[1];
    job.flush_command = operands.values + 2;
    cli_range("files", recipe.files, 1, PLAN_MOST_FILES);
    cli_range("min-size", recipe.min_size, 1, 1 << 30);
    cli_range("max-size", recipe.max_size, recipe.min_size, (uint64_t)1 << 40);
    cli_range("cycle", recipe.cycle, run == age, PLAN_MOST_CYCLES);
    cli_range("every", job.every, 1, PLAN_MOST_FILES);
    if (recipe.churn > 1) {
        cli_misuse("--churn is a share of the files, from 0 to 1");
    }
    if (recipe.hot > 1 || plan_hot_files(&recipe) < plan_drawn(&recipe)) {
        cli_misuse("--hot is a share of the leaves, from --churn to 1");
    }

    if (run == create && mkdir(job.root, 0755) != 0 && errno != EEXIST) {
        fail_errno("create", job.root);
    }
    job.plan = plan_for(run, recipe);
    job.store = store_open(job.root, &job.plan);
    struct meter start = meter_start();
    run(&job);
    report(&job, meter_stop(start));
    store_close(job.store);
    plan_free(&job.plan);
    return 0;
}
