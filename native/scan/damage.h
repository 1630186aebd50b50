/* Giving up on an image whose structures make no sense. A volume that is being written looks damaged too,
 * so the places that every write changes are watched, and the message names the true cause. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct image;

/** Whether flaws that macOS overlooks get only a warning. */
extern bool damage_lenient;

/** Later messages are about this image. Nothing is watched any longer. */
void damage_concerns(struct image *image);

/** Remember what these bytes of the image hold now. */
void damage_watch(uint64_t offset, uint64_t size);

/** Exit with a message if any watched byte has changed. */
void damage_require_unchanged(void);

/** Exit with a message that says what is wrong with the image. */
_Noreturn void damage_found(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/** Print a warning, which starts with the image's name. Each `format` is printed only once. */
void damage_warn(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/** A flaw that macOS overlooks: damage_found(), or if we are lenient a warning that ends with `outcome`. */
#define DAMAGE_MINOR(outcome, format, ...)                                                                   \
    (damage_lenient ? damage_warn("has a flaw: " format ". " outcome, __VA_ARGS__)                           \
                    : damage_found(format, __VA_ARGS__))
