#include "mail/folder.h"

#include "lib/atime.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PREFIX_LENGTH = sizeof "cur/" - 1, RELISTINGS = 8 };

static bool add_name(struct folder *folder, const char *prefix, const char *name) {
    if (folder->count == folder->capacity) {
        size_t capacity = 2 * folder->capacity + 64;
        char **names = realloc(folder->names, capacity * sizeof *names);
        if (!names) {
            return false;
        }
        folder->names = names;
        folder->capacity = capacity;
    }
    char *copy = malloc(strlen(prefix) + strlen(name) + 1);
    if (!copy) {
        return false;
    }
    strcpy(stpcpy(copy, prefix), name);
    folder->names[folder->count++] = copy;
    return true;
}

static bool add_folder(struct folder *folder, const char *path, const char *prefix) {
    DIR *dir = opendir(path);
    if (!dir) {
        return false;
    }
    struct dirent *entry;
    while (errno = 0, (entry = readdir(dir))) {
        bool special = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
        if (!special && !add_name(folder, prefix, entry->d_name)) {
            break;
        }
    }
    int cause = errno;
    closedir(dir);
    errno = cause;
    return cause == 0;
}

static int by_name(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* A Maildir message keeps its name for life, but for the flags that follow ":2,". */
static size_t identity_length(const char *name) {
    const char *flags = strstr(name, ":2,");
    return flags ? (size_t)(flags - name) : strlen(name);
}

static int by_identity(const void *left, const void *right) {
    const char *a = *(char *const *)left + PREFIX_LENGTH;
    const char *b = *(char *const *)right + PREFIX_LENGTH;
    size_t a_length = identity_length(a);
    size_t b_length = identity_length(b);
    int order = memcmp(a, b, a_length < b_length ? a_length : b_length);
    return order ? order : (a_length > b_length) - (a_length < b_length);
}

static void sort_unique(struct folder *folder, int (*compare)(const void *, const void *)) {
    if (folder->count == 0) {
        return;
    }
    qsort(folder->names, folder->count, sizeof *folder->names, compare);
    size_t kept = 1;
    for (size_t i = 1; i < folder->count; i++) {
        if (compare(&folder->names[kept - 1], &folder->names[i]) == 0) {
            free(folder->names[i]);
        } else {
            folder->names[kept++] = folder->names[i];
        }
    }
    folder->count = kept;
}

bool folder_list(struct folder *folder, const char *path) {
    *folder = (struct folder){0};
    if (!add_folder(folder, path, "")) {
        return false;
    }
    sort_unique(folder, by_name);
    return true;
}

bool folder_list_maildir(struct folder *folder, const char *path) {
    /* Messages move from new to cur, so in this order one that moves is seen twice rather than missed. */
    static const char *const parts[] = {"new/", "cur/"};
    *folder = (struct folder){0};
    for (size_t i = 0; i < 2; i++) {
        char part[PATH_MAX];
        bool listed = folder_join(part, path, parts[i]) && add_folder(folder, part, parts[i]);
        if (!listed && errno != ENOENT) {
            return false;
        }
    }
    sort_unique(folder, by_identity);
    return true;
}

void folder_free(struct folder *folder) {
    for (size_t i = 0; i < folder->count; i++) {
        free(folder->names[i]);
    }
    free(folder->names);
    *folder = (struct folder){0};
}

bool folder_join(char *joined, const char *path, const char *name) {
    if (snprintf(joined, PATH_MAX, "%s/%s", path, name) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    return true;
}

/* The last Maildir listed after a rename, so that "mark all as read" costs one listing, not one a message. */
static pthread_mutex_t recent_lock = PTHREAD_MUTEX_INITIALIZER;
static char recent_path[PATH_MAX];
static struct folder recent;

static int open_by_identity(const char *maildir, const char *name, int flags) {
    for (int attempt = 0; attempt < RELISTINGS; attempt++) {
        if (attempt > 0 || strcmp(recent_path, maildir) != 0) {
            folder_free(&recent);
            recent_path[0] = '\0';
            if (!folder_list_maildir(&recent, maildir)) {
                return -1;
            }
            strcpy(recent_path, maildir);
        }
        char **found = NULL;
        if (recent.count > 0) {
            found = bsearch(&name, recent.names, recent.count, sizeof *recent.names, by_identity);
        }
        if (!found) {
            break;
        }
        char path[PATH_MAX];
        int fd = folder_join(path, maildir, *found) ? atime_open(path, flags) : -1;
        if (fd >= 0 || errno != ENOENT) {
            return fd;
        }
    }
    errno = ENOENT;
    return -1;
}

int folder_open_renamed(const char *path, int flags) {
    const char *name = strrchr(path, '/') + 1 - PREFIX_LENGTH;
    char maildir[PATH_MAX];
    snprintf(maildir, sizeof maildir, "%.*s", (int)(name - 1 - path), path);
    pthread_mutex_lock(&recent_lock);
    int fd = open_by_identity(maildir, name, flags);
    int cause = errno;
    pthread_mutex_unlock(&recent_lock);
    errno = cause;
    return fd;
}
