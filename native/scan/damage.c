#include "scan/damage.h"

#include "lib/fail.h"
#include "scan/image.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_WATCHED = 2, KINDS_OF_WARNING = 16 };

struct watched {
    uint64_t offset;
    uint64_t size;
    uint64_t hash;
};

bool damage_lenient;

static struct image *concerned;
static struct watched watched[MOST_WATCHED];
static size_t watched_count;

void damage_concerns(struct image *image) {
    concerned = image;
    watched_count = 0;
}

/* FNV-1a. */
static uint64_t hash_of(uint64_t offset, uint64_t size) {
    uint64_t hash = 0xcbf29ce484222325;
    for (uint64_t done = 0; done < size; done += IMAGE_LARGEST_READ) {
        size_t wanted = size - done < IMAGE_LARGEST_READ ? (size_t)(size - done) : IMAGE_LARGEST_READ;
        struct bytes part = image_read(concerned, offset + done, wanted);
        for (size_t i = 0; i < part.size; i++) {
            hash = (hash ^ part.data[i]) * 0x100000001b3;
        }
    }
    return hash;
}

void damage_watch(uint64_t offset, uint64_t size) {
    if (watched_count < MOST_WATCHED) {
        watched[watched_count++] = (struct watched){offset, size, hash_of(offset, size)};
    }
}

void damage_require_unchanged(void) {
    for (size_t i = 0; i < watched_count; i++) {
        if (hash_of(watched[i].offset, watched[i].size) != watched[i].hash) {
            fail("%s changed while it was read, so it is mounted. Unmount it, and scan it again.",
                 image_path(concerned));
        }
    }
}

void damage_found(const char *format, ...) {
    char what[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    damage_require_unchanged();
    fail("%s is damaged: %s. Check it with Disk Utility's First Aid, or with fsck.", image_path(concerned),
         what);
}

void damage_warn(const char *format, ...) {
    static const char *printed[KINDS_OF_WARNING];
    size_t slot = 0;
    while (slot + 1 < KINDS_OF_WARNING && printed[slot] && printed[slot] != format) {
        slot++;
    }
    if (printed[slot] != format) {
        printed[slot] = format;
        fprintf(stderr, "%s: %s ", fail_program, image_path(concerned));
        va_list arguments;
        va_start(arguments, format);
        vfprintf(stderr, format, arguments);
        va_end(arguments);
        fputc('\n', stderr);
    }
}
