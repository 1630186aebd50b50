#include "mail/line.h"

#include <ctype.h>
#include <string.h>

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

bool line_starts(struct line line, const char *prefix) {
    return line.length >= strlen(prefix) && memcmp(line.text, prefix, strlen(prefix)) == 0;
}

struct line line_unmarked(struct line line) {
    if (line_starts(line, BYTE_ORDER_MARK)) {
        line.text += strlen(BYTE_ORDER_MARK);
        line.length -= strlen(BYTE_ORDER_MARK);
    }
    return line;
}

bool line_take(struct line *rest, struct line *line) {
    size_t length = 0;
    while (length < rest->length && rest->text[length] != '\n' && rest->text[length] != '\r') {
        length++;
    }
    *line = (struct line){rest->text, length};
    *rest = (struct line){rest->text + length, rest->length - length};
    if (!rest->length) {
        return false;
    }
    size_t end = line_starts(*rest, "\r\n") ? 2 : line_starts(*rest, "\r\r\n") ? 3 : 1;
    *rest = (struct line){rest->text + end, rest->length - end};
    return true;
}

bool line_is_header(struct line line) {
    const unsigned char *text = (const unsigned char *)line.text;
    size_t name = 0;
    while (name < line.length && (isalnum(text[name]) || memchr("-_.", text[name], 3))) {
        name++;
    }
    return name > 0 && name < line.length && text[name] == ':';
}

bool line_holds_time(struct line line) {
    const unsigned char *text = (const unsigned char *)line.text;
    for (size_t i = 0; i + 3 < line.length; i++) {
        if (isdigit(text[i]) && text[i + 1] == ':' && isdigit(text[i + 2]) && isdigit(text[i + 3])) {
            return true;
        }
    }
    return false;
}

/* struct dbox_message_header, in Dovecot's dbox-file.h: magic, type, an unused number and the size. */
bool line_is_dbox_header(struct line line) {
    return line.length == 29 && line_starts(line, "\001\002N ");
}
