#include "scan/image.h"

#include "lib/fail.h"
#include "lib/io.h"
#include "lib/json.h"
#include "scan/bundle.h"
#include "scan/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A multiple of every disk's sector. Offsets, lengths and the buffer's address all keep to it. */
#define ALIGNMENT ((size_t)4096)

struct image {
    const char *path;
    enum { RAW, BUNDLE, PACKED } form;
    int fd; /* of a raw image, or of the unpacker's pipe once it is open; otherwise -1 */
    const char *unpacker;
    struct info geometry;
    uint64_t size;
    unsigned char *buffer; /* the first aligned address in `memory` */
    unsigned char memory[IMAGE_LARGEST_READ + 3 * ALIGNMENT];
};

static void open_raw(struct image *image) {
    image->fd = open(image->path, O_RDONLY | O_CLOEXEC);
    if (image->fd < 0 && errno == EBUSY) {
        fail("%s is busy, so it is mounted. Unmount it, and scan it again.", image->path);
    }
    if (image->fd < 0) {
        fail_errno("open", image->path);
    }
    if (image->unpacker && formats_is_packed(image)) {
        io_close(image->fd, image->path);
        image->fd = -1;
        image->form = PACKED;
        image->size = IMAGE_UNKNOWN_SIZE;
    } else {
        formats_require_raw(image);
    }
}

struct image *image_open(const char *path, const char *unpacker) {
    struct image *image = must_calloc(1, sizeof *image);
    image->path = path;
    image->fd = -1;
    image->unpacker = unpacker;
    image->buffer = image->memory + -(uintptr_t)image->memory % ALIGNMENT;
    damage_concerns(image);
    struct stat status;
    if (stat(path, &status) != 0) {
        fail_errno("open", path);
    }
    if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) || S_ISCHR(status.st_mode)) {
        image->size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : IMAGE_UNKNOWN_SIZE;
        open_raw(image);
    } else if (S_ISDIR(status.st_mode) && bundle_inspect(path, &image->geometry)) {
        image->form = BUNDLE;
        image->size = image->geometry.size;
    } else {
        fail("%s is neither an image file nor a device. To scan a volume, unmount it and name its device.",
             path);
    }
    return image;
}

const char *image_path(const struct image *image) {
    return image->path;
}

const char *image_form(const struct image *image) {
    static const char *const names[] = {[RAW] = "raw", [BUNDLE] = "bundle", [PACKED] = "packed"};
    return names[image->form];
}

uint64_t image_size(const struct image *image) {
    return image->size;
}

static size_t ask_unpacker(struct image *image, uint64_t offset, size_t size) {
    json_text("kind", "read");
    json_count("offset", offset);
    json_count("size", size);
    json_end();
    if (image->fd < 0) {
        image->fd = io_open(image->unpacker, O_RDONLY);
    }
    uint64_t count;
    if (io_read(image->fd, &count, sizeof count, image->unpacker) != sizeof count || count > size ||
        io_read(image->fd, image->buffer, (size_t)count, image->unpacker) != count) {
        fail("the unpacker of %s has stopped", image->path);
    }
    return (size_t)count;
}

/* A read that stops between two boundaries has met the end. io_read_at() would go on from there. */
static size_t read_aligned(struct image *image, uint64_t offset, size_t size) {
    if (image->form == BUNDLE) {
        return bundle_read(image->path, image->geometry, image->buffer, offset, size);
    }
    if (image->form == PACKED) {
        return ask_unpacker(image, offset, size);
    }
    size_t done = 0;
    while (done < size && done % ALIGNMENT == 0) {
        ssize_t got = pread(image->fd, image->buffer + done, size - done, (off_t)(offset + done));
        if (got == 0) {
            break;
        }
        if (got > 0) {
            done += (size_t)got;
        } else if (errno != EINTR) {
            fail_errno("read", image->path);
        }
    }
    return done;
}

struct bytes image_read(struct image *image, uint64_t offset, size_t size) {
    size_t before = offset % ALIGNMENT;
    size_t whole = (before + size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    bool possible = offset < image->size && size <= IMAGE_LARGEST_READ;
    size_t got = possible ? read_aligned(image, offset - before, whole) : 0;
    size_t usable = got > before ? got - before : 0;
    return (struct bytes){image->buffer + before, usable < size ? usable : size};
}

void image_close(struct image *image) {
    if (image->fd >= 0) {
        io_close(image->fd, image->path);
    }
    free(image);
}
