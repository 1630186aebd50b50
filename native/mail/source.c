#include "mail/source.h"

#include "lib/atime.h"
#include "lib/fail.h"
#include "mail/folder.h"
#include "mail/form.h"
#include "mail/mbox.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* O_NONBLOCK: a FIFO may have taken a file's place since it was listed. */
enum { OPEN_FLAGS = O_RDONLY | O_NONBLOCK | O_CLOEXEC };

struct walk {
    enum mail_reading reading;
    mail_visitor *visit;
    void *context;
    struct mail_summary *summary;
    uint64_t largest_ignored; /* in bytes */
};

/* A folder or mbox being read. It takes its number when it yields its first message. */
struct place {
    struct walk *walk;
    struct mail_message message;
    bool numbered;
};

static bool refuse(struct mail_summary *summary, const char *path, const char *cause, const char *cure) {
    snprintf(summary->error, sizeof summary->error, "%s: %s. %s", path, cause, cure);
    return false;
}

/* After a failed call below the root: survive a deletion, and report anything else. */
static bool survive(struct walk *walk, const char *path) {
    if (errno == ENOENT) {
        walk->summary->vanished++;
        return true;
    }
    if (errno == ENAMETOOLONG) {
        snprintf(walk->summary->error, sizeof walk->summary->error,
                 "%.200s...: the folders nest too deeply, past this system's limit of %d bytes for a path. "
                 "Move them up, or name a folder without them.",
                 path, PATH_MAX - 1);
        return false;
    }
    return refuse(walk->summary, path, strerror(errno), "Make it readable, or name a folder without it.");
}

static void yield(uint64_t offset, uint64_t length, void *context) {
    struct place *place = context;
    struct walk *walk = place->walk;
    if (!place->numbered) {
        place->message.folder = walk->summary->folders++;
        place->numbered = true;
    }
    place->message.offset = offset;
    place->message.length = length;
    walk->summary->messages++;
    walk->summary->bytes += length;
    walk->visit(&place->message, walk->context);
}

static void ignore(struct walk *walk, const char *path, const struct stat *status) {
    struct mail_summary *summary = walk->summary;
    uint64_t size = S_ISREG(status->st_mode) ? (uint64_t)status->st_size : 0;
    if (!summary->ignored++ || size > walk->largest_ignored) {
        walk->largest_ignored = size;
        snprintf(summary->largest_ignored, sizeof summary->largest_ignored, "%s", path);
    }
    summary->ignored_bytes += size;
}

static bool walk_file(struct place *place, const char *path, const struct stat *status) {
    struct walk *walk = place->walk;
    uint64_t size = (uint64_t)status->st_size;
    place->message.path = path;
    if (walk->reading == MAIL_EVERY_FILE) {
        yield(0, size, place);
        return true;
    }
    int fd = atime_open(path, OPEN_FLAGS);
    if (fd < 0) {
        return survive(walk, path);
    }
    bool ok = true;
    enum mail_form form = form_of(fd);
    if (form == FORM_UNREADABLE) {
        ok = survive(walk, path);
    } else if (form == FORM_NOT_MAIL) {
        ignore(walk, path, status);
    } else if (form == FORM_BOX && walk->reading == MAIL_SPLIT_BOXES) {
        struct place box = {.walk = walk, .message.path = path};
        ok = mbox_split(fd, size, yield, &box) || survive(walk, path);
    } else {
        yield(0, size, place);
    }
    close(fd);
    return ok;
}

static bool stat_maildir_file(const char *path, struct stat *status) {
    if (lstat(path, status) == 0) {
        return true;
    }
    int fd = errno == ENOENT ? folder_open_renamed(path, OPEN_FLAGS) : -1;
    if (fd < 0) {
        return false;
    }
    bool ok = fstat(fd, status) == 0;
    close(fd);
    return ok;
}

/* On the stack, a buffer for each of the 2,000 folders that a path can hold would overflow it. */
static char *new_path(void) {
    return must_realloc(NULL, PATH_MAX, 1);
}

static bool walk_maildir(struct walk *walk, const char *maildir) {
    char *path = new_path();
    struct place place = {.walk = walk, .message = {.path = path, .in_maildir = true}};
    struct folder folder;
    bool ok = folder_list_maildir(&folder, maildir) || survive(walk, maildir);
    for (size_t i = 0; ok && i < folder.count; i++) {
        struct stat status;
        if (!folder_join(path, maildir, folder.names[i]) || !stat_maildir_file(path, &status)) {
            ok = survive(walk, path);
        } else if (S_ISREG(status.st_mode) && !strstr(folder.names[i], "/.")) {
            yield(0, (uint64_t)status.st_size, &place);
        } else {
            ignore(walk, path, &status);
        }
    }
    folder_free(&folder);
    free(path);
    return ok;
}

static bool has_folder(const char *parent, const char *name) {
    char *path = new_path();
    struct stat status;
    bool found = folder_join(path, parent, name) && lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
    free(path);
    return found;
}

static bool is_maildir_part(const char *name) {
    return strcmp(name, "cur") == 0 || strcmp(name, "new") == 0 || strcmp(name, "tmp") == 0;
}

/* The first is closed to all but root, and the second holds snapshots: the same mail over again. */
static bool belongs_to_file_system(const char *name) {
    return strcmp(name, "lost+found") == 0 || strcmp(name, ".zfs") == 0;
}

static bool walk_folder(struct walk *walk, const char *parent, bool maildirs_only) {
    bool maildir = has_folder(parent, "cur") || (has_folder(parent, "new") && has_folder(parent, "tmp"));
    if (maildir && !walk_maildir(walk, parent)) {
        return false;
    }
    maildirs_only = maildirs_only || maildir;
    struct place place = {.walk = walk};
    char *path = new_path();
    struct folder folder;
    bool ok = folder_list(&folder, parent) || survive(walk, parent);
    for (size_t i = 0; ok && i < folder.count; i++) {
        const char *name = folder.names[i];
        struct stat status;
        if ((maildir && is_maildir_part(name)) || belongs_to_file_system(name)) {
            continue;
        }
        if (!folder_join(path, parent, name) || lstat(path, &status) != 0) {
            ok = survive(walk, path);
        } else if (S_ISDIR(status.st_mode)) {
            ok = walk_folder(walk, path, maildirs_only || name[0] == '.');
        } else if (S_ISREG(status.st_mode) && !maildirs_only && name[0] != '.') {
            ok = walk_file(&place, path, &status);
        } else {
            ignore(walk, path, &status);
        }
    }
    folder_free(&folder);
    free(path);
    return ok;
}

bool mail_walk(const char *path, enum mail_reading reading, mail_visitor *visit, void *context,
               struct mail_summary *summary) {
    static const char cure[] = "Name a Maildir, an mbox file or a folder of messages that you can read.";
    struct walk walk = {.reading = reading, .visit = visit, .context = context, .summary = summary};
    struct place place = {.walk = &walk};
    struct stat status;
    *summary = (struct mail_summary){0};
    if (stat(path, &status) != 0 || access(path, R_OK) != 0) {
        return refuse(summary, path, strerror(errno), cure);
    }
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode)) {
        return refuse(summary, path, "neither a file nor a folder", cure);
    }
    bool ok = S_ISDIR(status.st_mode) ? walk_folder(&walk, path, false) : walk_file(&place, path, &status);
    if (ok && summary->bytes == 0) {
        return refuse(summary, path, "no mail found: no Maildir, mbox, dbox or file that starts as a message",
                      "Unpack an archive first, and export Outlook's mail or text in UTF-16 as a plain mbox.");
    }
    return ok;
}

int mail_message_open(const struct mail_message *message) {
    int fd = atime_open(message->path, OPEN_FLAGS);
    if (fd < 0 && errno == ENOENT && message->in_maildir) {
        return folder_open_renamed(message->path, OPEN_FLAGS);
    }
    return fd;
}
