#include "zsize/tree.h"

#include "lib/fail.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

void tree_add(struct tree *tree, const struct mail_message *range) {
    if (tree->file_count == tree->capacity) {
        tree->capacity = 2 * tree->capacity + 1024;
        tree->files = must_realloc(tree->files, tree->capacity, sizeof *tree->files);
    }
    struct file *file = &tree->files[tree->file_count++];
    *file = (struct file){.range = *range};
    /* The messages of an mbox share the path of its first. */
    file->range.path = range->offset ? file[-1].range.path : must_format("%s", range->path);
    tree->bytes += range->length;
}

void tree_add_attribute(struct tree *tree, const char *path, const char *name, uint64_t length) {
    tree_add(tree, &(struct mail_message){.path = path});
    struct file *file = &tree->files[tree->file_count - 1];
    file->range.length = length;
    file->attribute = must_format("%s", name);
    tree->attribute_files++;
}

/* NULL if the file system cannot tell. */
static struct extent *extents_of(int fd, uint64_t length) {
    size_t capacity = 2;
    size_t count = 0;
    struct extent *extents = must_calloc(capacity, sizeof *extents);
    for (off_t end = 0; (uint64_t)end < length;) {
        off_t start = lseek(fd, end, SEEK_DATA);
        if (start < 0 ? errno == ENXIO : (uint64_t)start >= length) {
            break;
        }
        if (start < end || (end = lseek(fd, start, SEEK_HOLE)) <= start) {
            free(extents);
            return NULL;
        }
        if (count + 1 == capacity) {
            extents = must_realloc(extents, capacity *= 2, sizeof *extents);
        }
        extents[count++] = (struct extent){(uint64_t)start, (uint64_t)end < length ? (uint64_t)end : length};
    }
    extents[count] = (struct extent){0};
    return extents;
}

void tree_find_holes(struct tree *tree) {
    struct file *file = &tree->files[tree->file_count - 1];
    int fd = mail_message_open(&file->range);
    if (fd < 0) {
        return;
    }
    file->extents = extents_of(fd, file->range.length);
    close(fd);
    if (file->extents) {
        tree->hole_bytes += file->range.length;
        for (const struct extent *extent = file->extents; extent->end; extent++) {
            tree->hole_bytes -= extent->end - extent->start;
        }
    }
}

void tree_free(struct tree *tree) {
    for (uint64_t i = 0; i < tree->file_count; i++) {
        if (tree->files[i].range.offset == 0) {
            free((char *)tree->files[i].range.path);
        }
        free(tree->files[i].extents);
        free(tree->files[i].attribute);
    }
    free(tree->files);
}
