/* An image or a device, opened read-only. Every read is aligned, as a raw device demands. */
#pragma once

#include "scan/bytes.h"

#include <stdint.h>

/** The most that one read may ask for. */
#define IMAGE_LARGEST_READ ((size_t)1 << 20)

/** The size of a device or a packed image, whose end only a read finds. */
#define IMAGE_UNKNOWN_SIZE ((uint64_t)1 << 62)

struct image;

/**
 * Open a raw image, a sparse bundle or a device. Other forms of image are refused by name.
 *
 * With an `unpacker`, Apple's packed images are read too. Each read is then printed as a JSON line, and the
 * caller answers in the named pipe `unpacker`: with a count of eight bytes, and then that many bytes.
 */
struct image *image_open(const char *path, const char *unpacker);

const char *image_path(const struct image *image);

/** "raw", "bundle" or "packed". */
const char *image_form(const struct image *image);

uint64_t image_size(const struct image *image);

/** Up to `size` bytes, and fewer at the end of the image. They hold until the next read. */
struct bytes image_read(struct image *image, uint64_t offset, size_t size);

void image_close(struct image *image);
