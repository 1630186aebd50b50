/* A made-up attachment: random bytes in base64, which is how a photo, a zip or most of a PDF travels. */
#pragma once

#include "mail/store.h"

/** Write one at `offset`, and return its length. Lengths are log-normal, with a sigma of 1 and this mean. */
uint64_t attachment_append(struct store_file *file, uint64_t offset, uint64_t mean_bytes, uint64_t seed);
