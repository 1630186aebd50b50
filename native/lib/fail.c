#include "lib/fail.h"

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *fail_program = "fslab";

void fail(const char *format, ...) {
    fflush(stdout);
    /* Never unlocked: when several threads fail at once, only the first one speaks. */
    flockfile(stderr);
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const char *message = vasprintf(&text, format, arguments) < 0 ? "out of memory" : text;
    va_end(arguments);
    const char *cure = strstr(message, strerror(EPERM)) ? fail_eperm_cure : "";
    fprintf(stderr, "%s: %s%s\n", fail_program, message, cure);
    _exit(1);
}

void fail_errno(const char *action, const char *path) {
    fail("cannot %s %s: %s", action, path, strerror(errno));
}

void *must_calloc(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory) {
        fail("out of memory");
    }
    return memory;
}

void *must_realloc(void *memory, size_t count, size_t size) {
    if (size && count > SIZE_MAX / size) {
        fail("out of memory");
    }
    void *moved = realloc(memory, count && size ? count * size : 1);
    if (!moved) {
        fail("out of memory");
    }
    return moved;
}

char *must_format(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        fail("out of memory");
    }
    return text;
}
