#include "zsize/omitted.h"

#include "lib/fail.h"
#include "lib/json.h"
#include "mail/folder.h"

#include <limits.h>
#include <stdlib.h>

/* What is left out may be far larger than what is not, so the count gives up here. */
enum { ENTRIES_MOST = 100000 };

static void add_bytes(struct omission *omission, const char *path, const struct stat *status) {
    /* A file without blocks is a hole, or one of the kernel's own. */
    if (S_ISREG(status->st_mode) && (status->st_blocks || HAS_FLAG(status, SF_DATALESS))) {
        omission->bytes += (uint64_t)status->st_size;
    }
    if (!S_ISDIR(status->st_mode)) {
        return;
    }
    struct folder folder = {0};
    char *inner = must_calloc(PATH_MAX, 1);
    omission->partial |=
        omission->entries >= ENTRIES_MOST || HAS_FLAG(status, SF_DATALESS) || !folder_list(&folder, path);
    for (size_t i = 0; i < folder.count; i++) {
        struct stat entry;
        if (omission->entries++ < ENTRIES_MOST && folder_join(inner, path, folder.names[i]) &&
            lstat(inner, &entry) == 0 && !(S_ISDIR(entry.st_mode) && entry.st_dev != status->st_dev)) {
            add_bytes(omission, inner, &entry);
        } else {
            omission->partial = true;
        }
    }
    folder_free(&folder);
    free(inner);
}

void omitted_add(struct omission *omission, const char *path, const struct stat *status) {
    if (!omission->count++) {
        omission->first = must_format("%s", path);
    }
    if (status) {
        add_bytes(omission, path, status);
    } else {
        omission->partial = true;
    }
}

void omitted_report(struct omission omissions[REASONS]) {
    static const char *const names[REASONS] = {
        [OMIT_EXCLUDED] = "excluded",     [OMIT_MOUNTED] = "mounted", [OMIT_SNAPSHOTS] = "snapshots",
        [OMIT_UNREADABLE] = "unreadable", [OMIT_MAILDIR] = "maildir", [OMIT_DATALESS] = "dataless",
        [OMIT_NOT_MAIL] = "not_mail",
    };
    for (enum reason reason = 0; reason < REASONS; reason++) {
        struct omission *omission = &omissions[reason];
        if (omission->count) {
            json_text("kind", "left_out");
            json_text("reason", names[reason]);
            json_count("count", omission->count);
            json_count("bytes", omission->bytes);
            json_flag("partial", omission->partial);
            json_text("first", omission->first ? omission->first : "");
            json_end();
        }
        free(omission->first);
        omission->first = NULL;
    }
}
