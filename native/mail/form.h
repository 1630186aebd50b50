/* Telling mail from other files by how they begin. Names play no part. */
#pragma once

/** What a file holds. A byte order mark and empty lines may come first, and lines end in LF, CRLF or CR. */
enum mail_form {
    FORM_UNREADABLE, /* errno has the cause */
    FORM_NOT_MAIL,
    FORM_MESSAGE, /* headers, one of which only mail has; in Apple's .emlx, after a line with the length */
    FORM_BOX,     /* an mbox, or a file of Dovecot's mdbox or sdbox: see mbox.h */
};

/** Judge an open file by its first 16 KiB. */
enum mail_form form_of(int fd);
