/* Finding the messages of an mbox, or of a file of Dovecot's dbox, in constant memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/** Told of each message's range. */
typedef void mbox_visitor(uint64_t offset, uint64_t length, void *context);

/**
 * Visit the messages in the first `size` bytes of a FORM_BOX. In a dbox, each starts at Dovecot's own header.
 * In an mbox, one starts at a line that begins with "From ", if
 *   - nothing follows on that line, or
 *   - it holds a time of day and follows an empty line, or
 *   - it holds a time of day or a single word, and the next line is a header.
 * No byte is dropped or unescaped: end to end, the ranges are the file. Returns false, with errno set, if a
 * read fails.
 */
bool mbox_split(int fd, uint64_t size, mbox_visitor *visit, void *context);
