/* A libFuzzer target for fs-scan; fuzz.py builds and runs it. An input chooses one of the images in
 * $FUZZ_IMAGES, and lists changes to the blocks that a scan of it reads. An APFS block then gets a right
 * checksum again, so that the change reaches the parsers. This file also stands in for lib/fail.c. */
#include "lib/fail.h"
#include "scan/apfs_object.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { BLOCK = 4096, MOST_IMAGES = 32, MOST_BLOCKS = 4096, MOST_LIVE = 65536 };

struct subject {
    char *path;
    size_t count;
    off_t blocks[MOST_BLOCKS];
};

/* Bytes for a block. They go near its `place`th byte that is not zero, since most zeros are unused. */
struct change {
    uint8_t block[2];
    uint8_t place[2];
    uint8_t shift_and_length;
    uint8_t bytes[4];
};

static struct subject subjects[MOST_IMAGES], *subject;
static size_t subject_count, change_count, live_count;
static const struct change *changes;
static void *live[MOST_LIVE];
static jmp_buf failed;
static int open_fd = -1;
static bool learning;

int scan_main(int argc, char **argv);
ssize_t __real_pread64(int fd, void *buffer, size_t size, off_t offset);
void __real_free(void *memory);

const char *fail_program = "fuzz";

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    close(open_fd);
    while (live_count) {
        __real_free(live[--live_count]);
    }
    longjmp(failed, 1);
}

void fail_errno(const char *action, const char *path) {
    fail("cannot %s %s", action, path);
}

static void forget(void *memory) {
    for (size_t i = live_count; i-- > 0;) {
        if (live[i] == memory) {
            live[i] = live[--live_count];
            return;
        }
    }
}

void __wrap_free(void *memory) {
    forget(memory);
    __real_free(memory);
}

void *must_calloc(size_t count, size_t size) {
    return live[live_count++] = calloc(count, size);
}

void *must_realloc(void *memory, size_t count, size_t size) {
    forget(memory);
    return live[live_count++] = realloc(memory, count && size ? count * size : 1);
}

char *must_format(const char *format, ...) {
    char *text = must_calloc(BLOCK, 1);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, BLOCK, format, arguments);
    va_end(arguments);
    return text;
}

__attribute__((no_sanitize("coverage", "address", "undefined"))) static void reseal(unsigned char *block) {
    uint64_t sum = 0, sum_of_sums = 0;
    for (size_t word = 2; word < BLOCK / 4; word++) {
        sum_of_sums += sum += ((uint32_t *)block)[word];
    }
    uint64_t low = UINT32_MAX - (sum + sum_of_sums) % UINT32_MAX;
    *(uint64_t *)block = (UINT32_MAX - (sum + low) % UINT32_MAX) << 32 | low;
}

__attribute__((no_sanitize("coverage", "address", "undefined"))) static void apply(unsigned char *block,
                                                                                   off_t offset) {
    uint16_t places[BLOCK] = {0};
    size_t place_count = 0;
    bool was_sealed = false;
    for (const struct change *change = changes; change < changes + change_count; change++) {
        if (subject->blocks[(change->block[0] | change->block[1] << 8) % subject->count] != offset) {
            continue;
        }
        if (!place_count) {
            was_sealed = apfs_object_is_intact((struct bytes){block, BLOCK});
            for (uint16_t i = 0; i < BLOCK; i++) {
                places[place_count] = i;
                place_count += block[i] || !i;
            }
        }
        size_t place = places[(change->place[0] | change->place[1] << 8) % place_count];
        for (size_t i = 0; i <= change->shift_and_length % 4u; i++) {
            block[(place + (int8_t)change->shift_and_length / 4 + i) % BLOCK] = change->bytes[i];
        }
    }
    if (was_sealed) {
        reseal(block);
    }
}

ssize_t __wrap_pread64(int fd, unsigned char *buffer, size_t size, off_t offset) {
    ssize_t got = __real_pread64(open_fd = fd, buffer, size, offset);
    for (ssize_t done = 0; done + BLOCK <= got; done += BLOCK) {
        if (!learning) {
            apply(buffer + done, offset + done);
        } else if (subject->count < MOST_BLOCKS) {
            subject->blocks[subject->count++] = offset + done;
        }
    }
    return got;
}

static void run(char *flag) {
    char *argv[] = {"fs-scan", "--max-gap=0", flag, subject->path, NULL};
    if (!setjmp(failed)) {
        scan_main(4, argv);
        if (live_count) {
            abort(); /* a leak */
        }
    }
}

int LLVMFuzzerInitialize(void) {
    learning = true;
    for (char *path = strtok(getenv("FUZZ_IMAGES"), ":"); path && subject_count < MOST_IMAGES;
         path = strtok(NULL, ":")) {
        subject = &subjects[subject_count++];
        subject->path = path;
        run("--private");
    }
    learning = false;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static char *const flags[] = {"--list", "--traces", "--private", "--as-linux", "--top=a/b", "--volume=1"};
    if (size >= 2) {
        subject = &subjects[data[0] % subject_count];
        changes = (const struct change *)(data + 2);
        change_count = (size - 2) / sizeof *changes;
        run(flags[data[1] % (sizeof flags / sizeof *flags)]);
    }
    return 0;
}
