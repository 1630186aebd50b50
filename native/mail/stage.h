/* A private copy of a seeded sample of the mail, so that every setting is given the same bytes. */
#pragma once

#include "mail/source.h"

/** What to copy, and how much of it. */
struct stage_request {
    const char *source;
    const char *destination; /* a new folder */
    bool split_mbox;
    uint64_t most_messages;
    uint64_t most_bytes; /* met on average, since a cut at the limit would favour small messages */
    uint64_t attach_every; /* one message in so many gets an attachment; 0 for none */
    uint64_t attach_bytes; /* their mean size, once encoded */
    uint64_t seed;
};

/** What the source held, and what was copied. */
struct stage_result {
    struct mail_summary source;
    uint64_t messages;
    uint64_t bytes;
};

/** Copy a uniform sample, one file a message, in the source's folders but without its names. */
struct stage_result stage(const struct stage_request *request);
