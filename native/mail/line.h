/* The lines that give mail its structure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/** Some text, which need not end in NUL. */
struct line {
    const char *text;
    size_t length;
};

/**
 * Take the first line off `rest`, without its end: LF, CR, CRLF, or the CRCRLF of a file converted twice.
 * Returns false if no end was found, and then the line is all that was left.
 */
bool line_take(struct line *rest, struct line *line);

/** The line without a byte order mark before it. */
struct line line_unmarked(struct line line);

/** Whether the line starts with `prefix`. */
bool line_starts(struct line line, const char *prefix);

/** Whether it is the first line of a header, as in "Subject: …". */
bool line_is_header(struct line line);

/** Whether it holds a time of day, as in "9:30". */
bool line_holds_time(struct line line);

/** Whether it is the line that Dovecot's dbox puts before each message. */
bool line_is_dbox_header(struct line line);
