/*
 * The messages under a path, in an order that depends on their names alone. Access times stay as they are.
 *
 * The path may be a file or a folder:
 *   - In a Maildir (a folder with cur/, or with new/ and tmp/) only the files of cur/ and new/ count.
 *   - Elsewhere a file counts if its content is mail (see form.h), unless it is hidden.
 *   - Inside a Maildir or a hidden folder, only further Maildirs count.
 *   - Symbolic links below the path are not followed; they, FIFOs, sockets and devices are never opened.
 *   - Folders may nest as deeply as a path of PATH_MAX bytes allows. A longer path is an error.
 *
 * Memory grows with the number of names in one folder, never with the size of a file.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** One message: a whole file, or a range of an mbox. */
struct mail_message {
    const char *path;
    uint64_t offset;
    uint64_t length;
    uint32_t folder; /* Its folder (or split mbox), numbered from 0 in order of appearance. */
    bool in_maildir; /* A mail server may rename it at any time. */
};

/** What a walk found. */
struct mail_summary {
    uint64_t messages;
    uint64_t bytes;
    uint32_t folders; /* Folders and split mboxes that hold a message. */
    uint64_t ignored; /* Links, special files, and files that are not mail. */
    uint64_t ignored_bytes;
    char largest_ignored[PATH_MAX];
    uint64_t vanished; /* Deleted while being listed. */
    char error[4608];  /* After a failure: "PATH: cause. Cure." */
};

/** Called for each message in turn. The message and its path last only for the call. */
typedef void mail_visitor(const struct mail_message *message, void *context);

/** How to take a file outside a Maildir. */
enum mail_reading {
    MAIL_EVERY_FILE,  /* As one message, without opening it. This is for our own copies. */
    MAIL_WHOLE_BOXES, /* As one message, if it is mail. */
    MAIL_SPLIT_BOXES, /* The same, but an mbox or dbox yields its messages (see mbox.h). */
};

/**
 * Visit every message under `path`. Returns false, with summary->error set, if anything is unreadable or
 * there is no mail.
 */
bool mail_walk(const char *path, enum mail_reading reading, mail_visitor *visit, void *context,
               struct mail_summary *summary);

/**
 * Open a message's file for pread(), following a Maildir rename. Safe in any thread, and never blocks.
 * Returns -1 with errno set; ENOENT means that the message was deleted, which callers should count and
 * survive. A live mbox can also shrink, so expect short reads.
 */
int mail_message_open(const struct mail_message *message);
