/* Writing and reading whole messages, a piece at a time. One thread only. Failures exit. */
#pragma once

#include "mail/source.h"

#include <limits.h>

/** A new file, open for writing. */
struct store_file {
    int fd;
    char path[PATH_MAX];
};

/** Create a folder that only its owner can read. It must not exist. */
void store_make_folder(const char *path);

/** Create ROOT/FOLDER/NUMBER, a name that says nothing about the message. */
struct store_file store_create(const char *root, uint32_t folder, uint64_t number);

/** Receives the bytes at `offset` of a message. Every piece but the last is a multiple of 8 long. */
typedef void store_sink(const char *bytes, size_t length, uint64_t offset, void *context);

/** Open a message. Returns -1 if it has been deleted. */
int store_open(const struct mail_message *message);

/** Pass an open message to `sink`, which may be NULL, close it, and return the bytes read. */
uint64_t store_read(int fd, const struct mail_message *message, store_sink *sink, void *context);

/** A sink that appends to the struct store_file at `context`. */
store_sink store_append;

/** mail_walk() that exits with its message on failure. */
struct mail_summary store_walk(const char *path, enum mail_reading reading, mail_visitor *visit,
                               void *context);
