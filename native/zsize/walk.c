#include "zsize/walk.h"

#include "lib/fail.h"
#include "lib/os.h"
#include "mail/folder.h"
#include "mail/form.h"
#include "mail/mbox.h"
#include "zsize/attributes.h"
#include "zsize/inodes.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HOLE_LEAST = 4096 };

/* Which rules hold for an entry. */
enum place { PLAIN, MAILDIR_TOP, MAILDIR_MESSAGES, MAILDIR_TMP };

struct walk {
    const struct walk_options *options;
    struct tree *tree;
    struct metadata *metadata;
    char **patterns;
    struct inodes operands;
    struct inodes seen; /* operands, and files with several names */
    dev_t device;
    dev_t judged; /* the device that the next field is about */
    bool may_be_zfs;
    uid_t user;
    size_t root_length;
    char path[PATH_MAX];
};

static void walk_folder(struct walk *walk);

/* Add a name to the path, and return the length to go back to. */
static size_t enter(struct walk *walk, const char *name) {
    size_t length = strlen(walk->path);
    if (length + 1 + strlen(name) >= PATH_MAX) {
        fail("%.200s...: the folders nest too deeply, past this system's limit of %d bytes for a path. "
             "Move them up, or leave them out with --exclude.",
             walk->path, PATH_MAX - 1);
    }
    walk->path[length] = '/';
    strcpy(walk->path + length + 1, name);
    return length;
}

static bool has_folder(struct walk *walk, const char *name) {
    if (strlen(walk->path) + 1 + strlen(name) >= PATH_MAX) {
        return false;
    }
    struct stat status;
    size_t length = enter(walk, name);
    bool found = lstat(walk->path, &status) == 0 && S_ISDIR(status.st_mode);
    walk->path[length] = '\0';
    return found;
}

static bool omit(struct walk *walk, enum reason reason, const struct stat *status) {
    omitted_add(&walk->tree->omissions[reason], walk->path, status);
    return false;
}

/* After a failed call: the entry was deleted, or is closed to us. */
static bool lose(struct walk *walk, const struct stat *status) {
    walk->tree->vanished += errno == ENOENT;
    return errno != ENOENT && omit(walk, OMIT_UNREADABLE, status);
}

static const char *last_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* A pattern with a slash is for the path, in full or below the operand. Any other is for the name. */
static bool is_excluded(const struct walk *walk) {
    const char *below = walk->path + walk->root_length;
    for (char **pattern = walk->patterns; *pattern; pattern++) {
        const char *subject = !strchr(*pattern, '/') ? last_name(below) : below + (**pattern != '/');
        if (fnmatch(*pattern, subject, FNM_PATHNAME) == 0 ||
            fnmatch(*pattern, walk->path, FNM_PATHNAME) == 0) {
            return true;
        }
    }
    return false;
}

static void add_message(uint64_t offset, uint64_t length, void *context) {
    struct walk *walk = context;
    tree_add(walk->tree, &(struct mail_message){.path = walk->path, .offset = offset, .length = length});
}

/* An mbox becomes a folder of its messages. False if the file is not one. */
static bool add_mbox(struct walk *walk, const struct mail_message *whole) {
    int fd = mail_message_open(whole);
    bool is_mbox = fd >= 0 && form_of(fd) == FORM_BOX;
    if (is_mbox) {
        uint64_t before = walk->tree->file_count;
        if (!mbox_split(fd, whole->length, add_message, walk)) {
            lose(walk, NULL);
        }
        metadata_add_numbered(walk->metadata, walk->tree->file_count - before);
        walk->tree->folders++;
    }
    if (fd >= 0) {
        close(fd);
    }
    return is_mbox;
}

/*
 * On ZFS a seek for holes locks the whole file and, if that has unwritten changes, waits for the pool to sync
 * (zfs_holey_common). Nothing shows which files have any. A server passes such seeks on to its own ZFS.
 */
static bool may_be_zfs(struct walk *walk, const struct stat *status) {
    if (walk->judged != status->st_dev && access(walk->path, F_OK) == 0) {
        struct os_volume volume = os_volume_of(walk->path);
        walk->judged = status->st_dev;
        walk->may_be_zfs = strstr(volume.type, "zfs") || strstr(volume.type, "nfs") ||
                           strstr(volume.type, "smb") || strstr(volume.type, "cifs");
    }
    return walk->judged != status->st_dev || walk->may_be_zfs;
}

/* For the file that was added last. */
static void find_holes(struct walk *walk, const struct stat *status) {
    if ((uint64_t)status->st_blocks * 512 + HOLE_LEAST > (uint64_t)status->st_size ||
        HAS_FLAG(status, UF_COMPRESSED)) {
        return;
    }
    if (may_be_zfs(walk, status)) {
        walk->tree->holes_unsought = true;
    } else {
        tree_find_holes(walk->tree);
    }
}

static bool add_file(struct walk *walk, const struct stat *status, enum place place) {
    struct mail_message whole = {
        .path = walk->path, .length = (uint64_t)status->st_size, .in_maildir = place == MAILDIR_MESSAGES};
    bool ours = walk->user == 0 || (status->st_uid == walk->user && status->st_mode & S_IRUSR);
    if (!ours && whole.length && access(walk->path, R_OK) != 0 && errno != ENOENT) {
        return lose(walk, status);
    }
    if (!(walk->options->split_mbox && !whole.in_maildir && add_mbox(walk, &whole))) {
        tree_add(walk->tree, &whole);
        find_holes(walk, status);
        attributes_add(walk->path, walk->options->xattr_dir, walk->tree, walk->metadata);
    }
    return true;
}

/* Returns whether the entry's name goes into its folder. */
static bool add(struct walk *walk, const struct stat *status, enum place place) {
    bool linked = !S_ISDIR(status->st_mode) && status->st_nlink > 1;
    if (HAS_FLAG(status, SF_DATALESS)) {
        return omit(walk, OMIT_DATALESS, status);
    }
    if ((linked || inodes_has(&walk->operands, status)) && !inodes_add(&walk->seen, status)) {
        walk->tree->hard_links += linked;
    } else if (S_ISREG(status->st_mode)) {
        return add_file(walk, status, place);
    } else if (S_ISDIR(status->st_mode)) {
        attributes_add(walk->path, walk->options->xattr_dir, walk->tree, walk->metadata);
        walk_folder(walk);
    } else {
        walk->tree->others++;
        metadata_add_link(walk->metadata, S_ISLNK(status->st_mode) ? (uint64_t)status->st_size : 0);
    }
    return true;
}

static bool look(struct walk *walk, enum place place, struct stat *status) {
    if (lstat(walk->path, status) == 0) {
        return true;
    }
    struct mail_message message = {.path = walk->path, .in_maildir = true};
    int fd = place == MAILDIR_MESSAGES && errno == ENOENT ? mail_message_open(&message) : -1;
    bool found = fd >= 0 && fstat(fd, status) == 0;
    if (fd >= 0) {
        close(fd);
    }
    return found;
}

/* Entering a real snapshot would mount it, so only copies of them are sized. */
static __attribute__((noinline)) bool omit_snapshots(struct walk *walk, const struct stat *status) {
    return omit(walk, OMIT_SNAPSHOTS, strstr(os_volume_of(walk->path).type, "zfs") ? NULL : status);
}

static bool consider(struct walk *walk, enum place place) {
    const char *name = last_name(walk->path);
    struct stat status;
    if (!look(walk, place, &status)) {
        return lose(walk, NULL);
    }
    bool is_folder = S_ISDIR(status.st_mode);
    if (is_folder && strcmp(name, ".zfs") == 0 && has_folder(walk, "snapshot")) {
        return omit_snapshots(walk, &status);
    }
    if (is_excluded(walk)) {
        return omit(walk, OMIT_EXCLUDED, &status);
    }
    /* Only folders are judged: on an overlay, each file has the device of its layer. */
    if (is_folder && status.st_dev != walk->device && !walk->options->cross_mounts &&
        !inodes_has(&walk->operands, &status)) {
        return omit(walk, OMIT_MOUNTED, &status);
    }
    if (place == MAILDIR_TMP) {
        return omit(walk, OMIT_MAILDIR, &status);
    }
    if (is_folder && status.st_dev != walk->device && !walk->options->cross_mounts) {
        return true; /* an operand, which has a turn of its own */
    }
    return add(walk, &status, place);
}

static bool is_part(const char *name) {
    return strcmp(name, "cur") == 0 || strcmp(name, "new") == 0 || strcmp(name, "tmp") == 0;
}

/* Add a folder from those of a listing's names that begin with `part`. */
static void add_listed(struct walk *walk, const struct folder *listed, const char *part, enum place place) {
    const char **kept = must_calloc(listed->count + 1, sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; i < listed->count; i++) {
        const char *name = listed->names[i];
        if (strncmp(name, part, strlen(part)) == 0) {
            size_t length = enter(walk, name);
            if ((place == MAILDIR_TOP && is_part(name)) || consider(walk, place)) {
                kept[count++] = name + strlen(part);
            }
            walk->path[length] = '\0';
        }
    }
    metadata_add_folder(walk->metadata, kept, count);
    walk->tree->folders++;
    free(kept);
}

static void add_listing(struct walk *walk, enum place place) {
    struct folder listed;
    if (folder_list(&listed, walk->path)) {
        add_listed(walk, &listed, "", place);
    } else {
        lose(walk, NULL);
    }
    folder_free(&listed);
}

/* A Maildir's three parts. False if it is not one, or not one that can be listed whole. */
static bool add_maildir_parts(struct walk *walk) {
    static const char *const parts[] = {"cur", "new", "tmp"};
    for (size_t i = 0; i < 3; i++) {
        if (!has_folder(walk, parts[i])) {
            return false;
        }
        size_t length = enter(walk, parts[i]);
        bool excluded = is_excluded(walk);
        walk->path[length] = '\0';
        if (excluded) {
            return false;
        }
    }
    struct folder messages;
    bool listed = folder_list_maildir(&messages, walk->path);
    if (listed) {
        add_listed(walk, &messages, "new/", MAILDIR_MESSAGES);
        add_listed(walk, &messages, "cur/", MAILDIR_MESSAGES);
        size_t length = enter(walk, "tmp");
        add_listing(walk, MAILDIR_TMP);
        walk->path[length] = '\0';
    }
    folder_free(&messages);
    return listed;
}

static void walk_folder(struct walk *walk) {
    add_listing(walk, add_maildir_parts(walk) ? MAILDIR_TOP : PLAIN);
}

static struct stat operand_status(const char *path) {
    static const char cure[] = "Name a file or a folder that you can read.";
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0) {
        fail("%s: %s. %s", path, strerror(errno), cure);
    }
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode)) {
        fail("%s: neither a file nor a folder. %s", path, cure);
    }
    return status;
}

/* Cut `text` into its lines. The list ends with NULL. */
static char **lines_of(char *text) {
    char **lines = must_calloc(strlen(text) + 1, sizeof *lines);
    size_t count = 0;
    for (char *line; (line = strsep(&text, "\n"));) {
        if (*line) {
            lines[count++] = line;
        }
    }
    return lines;
}

void walk_paths(char **paths, const struct walk_options *options, struct tree *tree,
                struct metadata *metadata) {
    char *exclude = must_format("%s", options->exclude ? options->exclude : "");
    struct walk walk = {
        .options = options,
        .tree = tree,
        .metadata = metadata,
        .patterns = lines_of(exclude),
        .judged = (dev_t)-1,
        .user = geteuid(),
    };
    size_t count = 0;
    for (; paths[count]; count++) {
        struct stat status = operand_status(paths[count]);
        inodes_add(&walk.operands, &status);
    }
    const char **loose = must_calloc(count, sizeof *loose);
    size_t loose_count = 0;
    for (char **path = paths; *path; path++) {
        struct stat status = operand_status(*path);
        walk.device = status.st_dev;
        walk.root_length = (size_t)(stpcpy(walk.path, *path) - walk.path);
        if (!inodes_has(&walk.seen, &status) && add(&walk, &status, PLAIN) && S_ISREG(status.st_mode)) {
            loose[loose_count++] = last_name(*path);
        }
    }
    if (tree->file_count == tree->attribute_files && tree->folders <= count) {
        bool some = false;
        for (enum reason reason = 0; reason < REASONS; reason++) {
            some |= tree->omissions[reason].count > 0;
        }
        fail("%s: no mail, other files or folders %s. Name a folder that holds some.", paths[0],
             some ? "but those that are excluded, unreadable, in the cloud or on other file systems"
                  : "found");
    }
    if (loose_count) {
        metadata_add_folder(metadata, loose, loose_count);
    }
    inodes_free(&walk.operands);
    inodes_free(&walk.seen);
    free(loose);
    free(walk.patterns);
    free(exclude);
}
