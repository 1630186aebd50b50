#include "scan/reader.h"

#include "lib/json.h"
#include "lib/os.h"

#include <inttypes.h>

#define PROGRESS_SECONDS 0.2

static _Noreturn void cut_short(const struct reader *reader) {
    fail("%s ends before its file system does, so it is damaged or was cut short. Copy it again.",
         image_path(reader->image));
}

static struct bytes request(struct reader *reader, uint64_t offset, size_t size) {
    if (offset > reader->partition.size || size > reader->partition.size - offset) {
        damage_found("it points to byte %" PRIu64 ", which is past its end", offset);
    }
    struct bytes bytes = image_read(reader->image, reader->partition.offset + offset, size);
    if (bytes.size < size) {
        cut_short(reader);
    }
    trace_add(&reader->requests, offset, size);
    return bytes;
}

static void show_progress(struct reader *reader, const char *what, size_t done, size_t total) {
    if (reader->progress && os_now() >= reader->progress_due) {
        json_text("kind", "progress");
        json_text("reading", what);
        json_count("done", done);
        json_count("total", total);
        json_end();
        reader->progress_due = os_now() + PROGRESS_SECONDS;
    }
}

static int by_offset(const void *left, const void *right) {
    const struct piece *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

void reader_sweep(struct reader *reader, const char *what, piece_list *pieces, piece_visitor *visit,
                  void *context) {
    ARRAY_SORT(pieces, by_offset);
    reader->sweeps += pieces->count > 0;
    for (size_t first = 0, next; first < pieces->count; first = next) {
        uint64_t start = pieces->at[first].offset, end = start + pieces->at[first].size;
        for (next = first + 1; next < pieces->count; next++) {
            uint64_t offset = pieces->at[next].offset, piece_end = offset + pieces->at[next].size;
            if (offset > end + reader->max_gap || piece_end - start > IMAGE_LARGEST_READ) {
                break;
            }
            end = piece_end > end ? piece_end : end;
        }
        show_progress(reader, what, first, pieces->count);
        struct bytes bytes = request(reader, start, (size_t)(end - start));
        for (const struct piece *piece = &pieces->at[first]; piece < &pieces->at[next]; piece++) {
            visit(context, piece, bytes_part(bytes, (size_t)(piece->offset - start), piece->size));
        }
    }
}

struct bytes reader_read(struct reader *reader, uint64_t offset, size_t size) {
    reader->sweeps++;
    return request(reader, offset, size);
}

void reader_restart(struct reader *reader) {
    reader->requests.count = 0;
    reader->sweeps = 0;
}

uint64_t reader_offset(const struct reader *reader, uint64_t block, uint32_t block_size) {
    if (block >= reader->partition.size / block_size) {
        damage_found("it points to block %" PRIu64 ", which is past its end", block);
    }
    return block * block_size;
}

void reader_limit(struct reader *reader, uint64_t blocks, uint32_t block_size) {
    if (blocks > reader->partition.size / block_size) {
        if (!damage_lenient || blocks > IMAGE_UNKNOWN_SIZE / block_size) {
            cut_short(reader);
        }
        damage_warn("ends %" PRIu64 " bytes before its file system does. Any file's data there is missing.",
                    blocks * block_size - reader->partition.size);
    }
    reader->partition.size = blocks * block_size;
}
