#include "mail/store.h"

#include "lib/fail.h"
#include "lib/io.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void store_make_folder(const char *path) {
    if (mkdir(path, 0700) != 0) {
        fail_errno("create", path);
    }
}

struct store_file store_create(const char *root, uint32_t folder, uint64_t number) {
    struct store_file file;
    if (snprintf(file.path, PATH_MAX, "%s/%05" PRIu32 "/%08" PRIu64, root, folder, number) >= PATH_MAX) {
        fail("%s: the path is too long", root);
    }
    file.fd = open(file.path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (file.fd < 0 && errno == ENOENT) {
        char parent[PATH_MAX];
        snprintf(parent, sizeof parent, "%s/%05" PRIu32, root, folder);
        store_make_folder(parent);
        file.fd = open(file.path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    }
    if (file.fd < 0) {
        fail_errno("create", file.path);
    }
    return file;
}

int store_open(const struct mail_message *message) {
    int fd = mail_message_open(message);
    if (fd < 0 && errno != ENOENT) {
        fail_errno("open", message->path);
    }
    return fd;
}

uint64_t store_read(int fd, const struct mail_message *message, store_sink *sink, void *context) {
    static char piece[1 << 20];
    uint64_t done = 0;
    while (done < message->length) {
        size_t wanted = message->length - done < sizeof piece ? message->length - done : sizeof piece;
        size_t count = io_read_at(fd, piece, wanted, message->offset + done, message->path);
        if (sink) {
            sink(piece, count, done, context);
        }
        done += count;
        if (count < wanted) {
            break;
        }
    }
    close(fd);
    return done;
}

void store_append(const char *bytes, size_t length, uint64_t offset, void *context) {
    struct store_file *file = context;
    io_write_at(file->fd, bytes, length, offset, file->path);
}

struct mail_summary store_walk(const char *path, enum mail_reading reading, mail_visitor *visit,
                               void *context) {
    struct mail_summary summary;
    if (!mail_walk(path, reading, visit, context, &summary)) {
        fail("%s", summary.error);
    }
    return summary;
}
