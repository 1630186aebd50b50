#include "scan/bundle.h"

#include "lib/fail.h"
#include "lib/io.h"
#include "scan/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* Fill the buffer from a file that may be short or missing. This frees `path`. */
static void read_padded(char *path, void *buffer, uint64_t offset, size_t size) {
    memset(buffer, 0, size);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        io_read_at(fd, buffer, size, offset, path);
        io_close(fd, path);
    } else if (errno != ENOENT) {
        fail_errno("open", path);
    }
    free(path);
}

bool bundle_inspect(const char *path, struct info *geometry) {
    int folder = io_open(path, O_RDONLY | O_DIRECTORY);
    bool is_bundle = faccessat(folder, "bands", F_OK, 0) == 0;
    if (is_bundle) {
        char token[8];
        read_padded(must_format("%s/token", path), token, 0, sizeof token);
        if (memcmp(token, "encrcdsa", sizeof token) == 0) {
            formats_refuse_apples(path, "an encrypted sparse bundle");
        }
        *geometry = info_read(folder, path);
        if (geometry->band_size < 512 || geometry->size >= IMAGE_UNKNOWN_SIZE) {
            fail("%s/Info.plist gives impossible sizes. Restore it from Info.bckup.", path);
        }
    }
    io_close(folder, path);
    return is_bundle;
}

size_t bundle_read(const char *path, struct info geometry, unsigned char *buffer, uint64_t offset,
                   size_t size) {
    size = size < geometry.size - offset ? size : (size_t)(geometry.size - offset);
    for (size_t done = 0, part; done < size; done += part) {
        uint64_t band = (offset + done) / geometry.band_size, within = (offset + done) % geometry.band_size;
        uint64_t left = geometry.band_size - within;
        part = size - done < left ? size - done : (size_t)left;
        read_padded(must_format("%s/bands/%" PRIx64, path, band), buffer + done, within, part);
    }
    return size;
}
