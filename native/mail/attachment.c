#include "mail/attachment.h"

#include "lib/rng.h"

#include <math.h>

enum { LINE = 77, LINES_AT_ONCE = 512 }; /* MIME allows 76 characters in a line. */

static const char HEADER[] = "\n--attachment\nContent-Type: application/octet-stream\n"
                             "Content-Transfer-Encoding: base64\n\n";
static const char BASE64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static double normal(struct rng *rng) {
    double radius = sqrt(-2 * log(1 - rng_unit(rng)));
    return radius * cos(2 * acos(-1) * rng_unit(rng));
}

uint64_t attachment_append(struct store_file *file, uint64_t offset, uint64_t mean_bytes, uint64_t seed) {
    struct rng rng = {seed};
    uint64_t lines = (uint64_t)ceil((double)mean_bytes * exp(normal(&rng) - 0.5) / LINE);
    uint64_t written = sizeof HEADER - 1;
    store_append(HEADER, written, offset, file);
    while (lines) {
        char text[LINE * LINES_AT_ONCE];
        size_t length = LINE * (lines < LINES_AT_ONCE ? lines : LINES_AT_ONCE);
        for (size_t at = 0; at < length; at++) {
            text[at] = at % LINE == LINE - 1 ? '\n' : BASE64[rng_next(&rng) >> 58];
        }
        store_append(text, length, offset + written, file);
        written += length;
        lines -= length / LINE;
    }
    return written;
}
