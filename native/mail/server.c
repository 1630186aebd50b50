#include "mail/server.h"

#include "lib/content.h"
#include "lib/fail.h"
#include "lib/io.h"
#include "lib/nesting.h"
#include "lib/os.h"
#include "lib/rng.h"
#include "mail/store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* These paths are our own copies, from which nothing may vanish. */
static int open_copy(const struct mail_message *message) {
    return io_open(message->path, O_RDONLY);
}

struct delivery {
    const char *maildir;
    uint64_t number;
};

static void deliver(const struct mail_message *message, void *context) {
    struct delivery *delivery = context;
    struct store_file file;
    char delivered[PATH_MAX];
    snprintf(file.path, PATH_MAX, "%s/tmp/%08" PRIu64, delivery->maildir, delivery->number);
    snprintf(delivered, PATH_MAX, "%s/new/%08" PRIu64, delivery->maildir, delivery->number++);
    file.fd = io_open(file.path, O_WRONLY | O_CREAT | O_EXCL);
    store_read(open_copy(message), message, store_append, &file);
    os_flush_file(file.fd, file.path);
    io_close(file.fd, file.path);
    if (rename(file.path, delivered) != 0) {
        fail_errno("rename", file.path);
    }
}

struct mail_summary server_deliver(const char *source, const char *maildir) {
    static const char *const parts[] = {"", "/tmp", "/new", "/cur"};
    nesting_refuse(source, maildir);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        char *path = must_format("%s%s", maildir, parts[i]);
        store_make_folder(path);
        free(path);
    }
    return store_walk(source, MAIL_EVERY_FILE, deliver, &(struct delivery){.maildir = maildir});
}

static void read_whole(const struct mail_message *message, void *context) {
    (void)context;
    if (store_read(open_copy(message), message, NULL, NULL) != message->length) {
        fail("%s is shorter than its listed size", message->path);
    }
}

struct mail_summary server_read(const char *path) {
    return store_walk(path, MAIL_EVERY_FILE, read_whole, NULL);
}

static void add_to_sum(const char *bytes, size_t length, uint64_t offset, void *context) {
    *(uint64_t *)context += content_sum(bytes, length, offset);
}

static void audit_message(const struct mail_message *message, void *context) {
    struct server_audit *audit = context;
    struct stat status;
    int fd = open_copy(message);
    if (fstat(fd, &status) != 0) {
        fail_errno("examine", message->path);
    }
    uint64_t sum = 0;
    uint64_t length = store_read(fd, message, add_to_sum, &sum);
    audit->checksum += rng_derive(sum, length);
    audit->blocks += (uint64_t)status.st_blocks;
}

struct server_audit server_audit(const char *path) {
    struct server_audit audit = {0};
    audit.summary = store_walk(path, MAIL_EVERY_FILE, audit_message, &audit);
    return audit;
}
