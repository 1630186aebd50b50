/* Fatal errors. Each prints one line on stderr, with the program's name, and exits with status 1. */
#pragma once

#include <stddef.h>

/** The name that messages start with. cli_parse() sets it. */
extern const char *fail_program;

/** What this system adds to any message that gives EPERM as its cause. */
extern const char *const fail_eperm_cure;

/** Print a message and exit. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/** Print "cannot ACTION PATH: " and the cause in errno, and exit. */
_Noreturn void fail_errno(const char *action, const char *path);

/** calloc() that exits when memory runs out. */
void *must_calloc(size_t count, size_t size);

/** realloc() of an array that exits when memory runs out. */
void *must_realloc(void *memory, size_t count, size_t size);

/** A newly allocated formatted string. */
char *must_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
