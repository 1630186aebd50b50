/* The lines that give mail its structure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/** Some text, which need not end in NUL. */
struct line {
    const char *text;
    size_t length;
};

/** The line without a byte order mark before it, or carriage returns after it. */
struct line line_trimmed(struct line line);

/** What ends the lines of a file that starts with `head`: '\r' if that alone ends the first, else '\n'. */
char line_ending(struct line head);

/** Whether the line starts with `prefix`. */
bool line_starts(struct line line, const char *prefix);

/** Whether it is the first line of a header, as in "Subject: …". */
bool line_is_header(struct line line);

/** Whether it holds a time of day, as in "9:30". */
bool line_holds_time(struct line line);

/** Whether it is the line that Dovecot's dbox puts before each message. */
bool line_is_dbox_header(struct line line);
