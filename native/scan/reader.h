/* Reading one partition in sweeps. A sweep reads a set of pieces in address order, and is traced. */
#pragma once

#include "scan/partitions.h"
#include "scan/trace.h"

struct reader {
    struct image *image;
    struct partition partition;
    uint64_t max_gap; /* pieces that are at most this many bytes apart are read in one request */
    bool progress;    /* print a JSON line now and then during a long sweep */
    double progress_due;
    trace requests;
    uint64_t sweeps;
};

/** Bytes of the partition, at most IMAGE_LARGEST_READ of them. `tag` is the caller's. */
struct piece {
    uint64_t offset;
    uint32_t size;
    uint32_t tag;
};

typedef ARRAY(struct piece) piece_list;

/** Given each piece's bytes, which hold until it returns. It must not read. */
typedef void piece_visitor(void *context, const struct piece *piece, struct bytes bytes);

/** Sort the pieces by address, and read and visit them. `what` names them in the progress. */
void reader_sweep(struct reader *reader, const char *what, piece_list *pieces, piece_visitor *visit,
                  void *context);

/** A sweep of one piece. Its bytes hold until the next read. */
struct bytes reader_read(struct reader *reader, uint64_t offset, size_t size);

/** Start the trace and the count of sweeps afresh. */
void reader_restart(struct reader *reader);

/** The offset of a block, which must lie in the partition. */
uint64_t reader_offset(const struct reader *reader, uint64_t block, uint32_t block_size);

/** Give the partition the file system's own size. Unless we are lenient, that must fit in it. */
void reader_limit(struct reader *reader, uint64_t blocks, uint32_t block_size);
