/* What a prediction leaves out, and how large that is. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/** macOS alone has UF_COMPRESSED, and SF_DATALESS for what reading or listing would fetch from the cloud. */
#ifdef SF_DATALESS
#define HAS_FLAG(status, flag) ((status)->st_flags & (flag))
#else
#define HAS_FLAG(status, flag) false
#endif

/** Why something is left out. */
enum reason {
    OMIT_EXCLUDED,
    OMIT_MOUNTED,
    OMIT_SNAPSHOTS,
    OMIT_UNREADABLE,
    OMIT_MAILDIR,
    OMIT_DATALESS,
    OMIT_NOT_MAIL,
    REASONS
};

/** The files and folders left out for one reason. */
struct omission {
    uint64_t count;
    uint64_t bytes;
    bool partial;     /* there may be more bytes than were seen */
    uint64_t entries; /* looked at to find the bytes */
    char *first;      /* the path of the first */
};

/** Note a file, or a folder with all that it holds. Without `status`, its size stays unknown. */
void omitted_add(struct omission *omission, const char *path, const struct stat *status);

/** Print a `left_out` line for each reason that applied, and free the paths. */
void omitted_report(struct omission omissions[REASONS]);
