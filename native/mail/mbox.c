#include "mail/mbox.h"

#include "mail/line.h"

#include <string.h>
#include <unistd.h>

static const char FROM[] = "From ";
enum { FROM_LENGTH = sizeof FROM - 1, CHUNK = 1 << 16 };

/* The start of the line being read, which may span chunks. */
struct line_start {
    uint64_t offset;
    size_t kept;
    char head[512];
};

static void extend(struct line_start *line, const char *bytes, size_t count) {
    size_t room = sizeof line->head - line->kept;
    count = count < room ? count : room;
    memcpy(line->head + line->kept, bytes, count);
    line->kept += count;
}

struct splitter {
    mbox_visitor *visit;
    void *context;
    uint64_t start;     /* of the message being read */
    bool begun;         /* its own "From " line has passed */
    bool dbox;          /* "From " lines mean nothing here */
    bool after_empty;   /* the line before was empty */
    uint64_t candidate; /* the line before, if a header would make it a separator; else 0 */
};

static void split_at(struct splitter *splitter, uint64_t offset) {
    splitter->visit(splitter->start, offset - splitter->start, splitter->context);
    splitter->start = offset;
}

static void take_line(struct splitter *splitter, const struct line_start *start) {
    struct line line = line_unmarked((struct line){start->head, start->kept});
    if (line_is_dbox_header(line)) {
        if (splitter->dbox) {
            split_at(splitter, start->offset);
        }
        splitter->dbox |= !splitter->begun;
    }
    if (splitter->candidate && line_is_header(line)) {
        split_at(splitter, splitter->candidate);
    }
    splitter->candidate = 0;
    if (!splitter->dbox && line_starts(line, FROM)) {
        struct line rest = {line.text + FROM_LENGTH, line.length - FROM_LENGTH};
        while (rest.length && rest.text[rest.length - 1] == ' ') {
            rest.length--;
        }
        bool timed = line_holds_time(rest);
        if (!splitter->begun) {
            splitter->begun = true;
        } else if (!rest.length || (timed && splitter->after_empty)) {
            split_at(splitter, start->offset);
        } else if (timed || !memchr(rest.text, ' ', rest.length)) {
            splitter->candidate = start->offset;
        }
    }
    splitter->after_empty = line.length == 0;
}

bool mbox_split(int fd, uint64_t size, mbox_visitor *visit, void *context) {
    char chunk[CHUNK];
    struct line_start line = {0};
    struct splitter splitter = {.visit = visit, .context = context};
    uint64_t position = 0;
    while (position < size) {
        ssize_t count = pread(fd, chunk, size - position < CHUNK ? size - position : CHUNK, (off_t)position);
        if (count < 0) {
            return false;
        }
        if (count == 0) {
            break;
        }
        /* What follows a CR decides what it ends, so the last ones of a chunk are read again. */
        for (int held = 0; held < 2 && count > 2 && chunk[count - 1] == '\r'; held++) {
            count--;
        }
        struct line rest = {chunk, (size_t)count};
        struct line piece;
        while (line_take(&rest, &piece)) {
            extend(&line, piece.text, piece.length);
            take_line(&splitter, &line);
            line.offset = position + (uint64_t)(rest.text - chunk);
            line.kept = 0;
        }
        extend(&line, piece.text, piece.length);
        position += (uint64_t)count;
    }
    take_line(&splitter, &line);
    split_at(&splitter, position);
    return true;
}
