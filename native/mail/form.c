#include "mail/form.h"

#include "mail/line.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

/* Package lists, YAML and HTTP responses have headers too, but not these. */
static const char *const MAIL_HEADERS[] = {"From:",       "Subject:",     "Received:",
                                           "Message-ID:", "Return-Path:", "Delivered-To:"};

static bool is_mail_header(struct line line) {
    for (size_t i = 0; i < sizeof MAIL_HEADERS / sizeof *MAIL_HEADERS; i++) {
        size_t length = strlen(MAIL_HEADERS[i]);
        if (line.length >= length && strncasecmp(line.text, MAIL_HEADERS[i], length) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_number(struct line line) {
    size_t at = 0;
    while (at < line.length && memchr("0123456789 ", line.text[at], 11)) {
        at++;
    }
    return at == line.length;
}

static bool continues_header(struct line line) {
    return line_starts(line, " ") || line_starts(line, "\t");
}

/* Past the end, lines are empty. */
static struct line next_line(struct line *rest) {
    struct line line;
    line_take(rest, &line);
    return line_unmarked(line);
}

enum mail_form form_of(int fd) {
    char head[16384];
    ssize_t count = pread(fd, head, sizeof head, 0);
    if (count < 0) {
        return FORM_UNREADABLE;
    }
    struct line rest = {head, (size_t)count};
    struct line first = next_line(&rest);
    while (!first.length && rest.length) {
        first = next_line(&rest);
    }
    struct line line = next_line(&rest);
    if (line_is_dbox_header(line) ||
        (line_starts(first, "From ") && (line_holds_time(first) || line_is_header(line)))) {
        return FORM_BOX;
    }
    if (!line_is_header(first) && !is_number(first)) {
        return FORM_NOT_MAIL;
    }
    bool found = is_mail_header(first);
    for (; !found && (line_is_header(line) || continues_header(line)); line = next_line(&rest)) {
        found = is_mail_header(line);
    }
    return found ? FORM_MESSAGE : FORM_NOT_MAIL;
}
