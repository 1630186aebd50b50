#include "zsize/mail_only.h"

#include "lib/fail.h"

#include <stdlib.h>
#include <string.h>

static void collect(const struct mail_message *message, void *tree) {
    tree_add(tree, message);
}

/* A folder's files are a chain of indexes through `next`. */
static void add_folder(struct metadata *metadata, const struct file *files, uint64_t first, uint64_t count,
                       const uint64_t *next) {
    if (count > 1 && files[next[first]].range.offset) {
        metadata_add_numbered(metadata, count);
        return;
    }
    const char **names = must_calloc(count, sizeof *names);
    for (uint64_t i = 0, file = first; i < count; i++, file = next[file]) {
        const char *slash = strrchr(files[file].range.path, '/');
        names[i] = slash ? slash + 1 : files[file].range.path;
    }
    metadata_add_folder(metadata, names, count);
    free(names);
}

void mail_only_add(const char *path, bool split_mbox, struct tree *tree, struct metadata *metadata) {
    struct mail_summary summary;
    uint64_t start = tree->file_count;
    if (!mail_walk(path, split_mbox ? MAIL_SPLIT_BOXES : MAIL_WHOLE_BOXES, collect, tree, &summary)) {
        fail("%s", summary.error);
    }
    tree->folders += summary.folders;
    tree->ignored += summary.ignored;
    tree->omissions[OMIT_NOT_MAIL] = (struct omission){
        .count = summary.ignored,
        .bytes = summary.ignored_bytes,
        .first = must_format("%s", summary.largest_ignored),
    };
    tree->vanished += summary.vanished;

    const struct file *files = tree->files + start;
    uint64_t *next = must_calloc(summary.messages, sizeof *next);
    uint64_t *first = must_calloc(summary.folders, sizeof *first);
    uint64_t *count = must_calloc(summary.folders, sizeof *count);
    for (uint64_t file = summary.messages; file-- > 0;) {
        uint32_t folder = files[file].range.folder;
        next[file] = first[folder];
        first[folder] = file;
        count[folder]++;
    }
    for (uint32_t folder = 0; folder < summary.folders; folder++) {
        add_folder(metadata, files, first[folder], count[folder], next);
    }
    free(next);
    free(first);
    free(count);
}
