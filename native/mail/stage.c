#include "mail/stage.h"

#include "lib/io.h"
#include "lib/nesting.h"
#include "lib/rng.h"
#include "mail/attachment.h"
#include "mail/store.h"

#include <math.h>

struct sampler {
    const struct stage_request *request;
    struct rng rng;
    uint64_t unseen;
    uint64_t wanted;
    struct stage_result result;
};

static void pass_over(const struct mail_message *message, void *context) {
    (void)message;
    (void)context;
}

/* Selection sampling: take a message with probability (still wanted) / (still to come). */
static void consider(const struct mail_message *message, void *context) {
    struct sampler *sampler = context;
    if (sampler->unseen == 0 || rng_below(&sampler->rng, sampler->unseen--) >= sampler->wanted) {
        return;
    }
    int fd = store_open(message);
    if (fd < 0) {
        sampler->result.source.vanished++;
        return;
    }
    const struct stage_request *request = sampler->request;
    uint64_t number = sampler->result.messages++;
    struct store_file file = store_create(request->destination, message->folder, number);
    uint64_t length = store_read(fd, message, store_append, &file);
    if (request->attach_every && number % request->attach_every == request->attach_every / 2) {
        length += attachment_append(&file, length, request->attach_bytes, rng_derive(request->seed, number));
    }
    sampler->result.bytes += length;
    io_close(file.fd, file.path);
    sampler->wanted--;
}

struct stage_result stage(const struct stage_request *request) {
    enum mail_reading reading = request->split_mbox ? MAIL_SPLIT_BOXES : MAIL_WHOLE_BOXES;
    struct mail_summary all = store_walk(request->source, reading, pass_over, NULL);
    uint64_t attached = request->attach_every ? request->attach_bytes / request->attach_every : 0;
    double share = fmin(1, (double)request->most_bytes / (double)(all.bytes + all.messages * attached));
    uint64_t fitting = (uint64_t)ceil(share * (double)all.messages);
    struct sampler sampler = {
        .request = request,
        .rng = {request->seed},
        .unseen = all.messages,
        .wanted = fitting < request->most_messages ? fitting : request->most_messages,
        .result.source = all,
    };
    nesting_refuse(request->source, request->destination);
    store_make_folder(request->destination);
    store_walk(request->source, reading, consider, &sampler);
    return sampler.result;
}
