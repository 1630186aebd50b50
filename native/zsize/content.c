#include "zsize/content.h"

#include "lib/json.h"
#include "mail/form.h"

#include <string.h>
#include <unistd.h>

enum { SAMPLES = 4096, LARGE = 1 << 20, HEAD = 2048, DISK_LEAST = 16 << 20, POSTGRES_PAGE = 8192 };

#define SIGNATURE(workload, offset, bytes) {workload, offset, bytes, sizeof bytes - 1}

static const struct signature {
    const char *workload;
    unsigned offset;
    const char *bytes;
    unsigned length;
} SIGNATURES[] = {
    SIGNATURE("sqlite", 0, "SQLite format 3\0"),
    SIGNATURE("qcow2", 0, "QFI\xfb"),
    SIGNATURE("vm", 0, "KDMV"),
    SIGNATURE("vm", 0, "vhdxfile"),
    SIGNATURE("vm", 0, "conectix"),
    SIGNATURE("vm", 64, "\x7f\x10\xda\xbe"), /* VDI */
    SIGNATURE("media", 4, "ftyp"),           /* MP4, QuickTime, HEIC and AVIF */
    SIGNATURE("media", 4, "moov"),
    SIGNATURE("media", 4, "wide"),
    SIGNATURE("media", 4, "mdat"),
    SIGNATURE("media", 0, "\x1a\x45\xdf\xa3"), /* Matroska and WebM */
    SIGNATURE("media", 0, "RIFF"),             /* AVI, WAV and WebP */
    SIGNATURE("media", 0, "\0\0\x01\xba"),     /* MPEG's program stream */
    SIGNATURE("media", 0, "\x30\x26\xb2\x75"), /* WMV */
    SIGNATURE("media", 0, "\x06\x0e\x2b\x34"), /* MXF */
    SIGNATURE("media", 0, "OggS"),
    SIGNATURE("media", 0, "fLaC"),
    SIGNATURE("media", 0, "ID3"),
    SIGNATURE("media", 0, "\xff\xd8\xff"), /* JPEG */
    SIGNATURE("media", 0, "\x89PNG"),
    SIGNATURE("media", 0, "II*\0"), /* TIFF, and most cameras' raw files */
    SIGNATURE("media", 0, "MM\0*"),
    SIGNATURE("media", 0, "\x1f\x8b\x08"), /* gzip */
    SIGNATURE("media", 0, "\x28\xb5\x2f\xfd"), /* zstd */
    SIGNATURE("media", 1, "7zXZ\0"),
    SIGNATURE("media", 0, "7z\xbc\xaf"),
    SIGNATURE("media", 0, "BZh"),
    SIGNATURE("media", 0, "PK\x03\x04"),
    SIGNATURE("media", 0, "Rar!"),
    SIGNATURE("media", 257, "ustar"),
};

static uint32_t little(const uint8_t *at, unsigned bytes) {
    return bytes ? at[0] | little(at + 1, bytes - 1) << 8 : 0;
}

/* A page's header has three offsets in rising order, and then the page's size with the layout's version. */
static bool is_postgres_table(const uint8_t *head, uint64_t length) {
    return length % POSTGRES_PAGE == 0 && little(head + 18, 2) == (POSTGRES_PAGE | 4) &&
           little(head + 12, 2) <= little(head + 14, 2) && little(head + 14, 2) <= little(head + 16, 2);
}

/* A segment's header gives its own size and that of its pages. */
static bool is_postgres_log(const uint8_t *head, uint64_t length) {
    return head[1] >> 4 == 0xd && little(head + 32, 4) == length && little(head + 36, 4) == POSTGRES_PAGE;
}

/* Page 0, of the type FSP_HDR, names its tablespace twice. */
static bool is_innodb_table(const uint8_t *head, uint64_t length) {
    return length % 1024 == 0 && !little(head + 4, 4) && head[24] == 0 && head[25] == 8 &&
           memcmp(head + 34, head + 38, 4) == 0;
}

/* The header names the server, after a log sequence number whose top byte is zero. */
static bool is_innodb_log(const uint8_t *head, uint64_t length) {
    return length % 512 == 0 && !head[8] &&
           (!memcmp(head + 16, "MySQL ", 6) || !memcmp(head + 16, "MariaDB ", 8));
}

/* MPEG's transport stream has packets of 188 bytes, or of 192 on Blu-ray discs and in camcorders. */
static bool is_transport_stream(const uint8_t *head, unsigned packet) {
    bool synchronized = true;
    for (unsigned at = packet - 188; at < HEAD; at += packet) {
        synchronized &= head[at] == 0x47;
    }
    return synchronized;
}

/* A partition table or boot sector, or a bare ext4 or XFS. */
static bool is_raw_disk(const uint8_t *head, uint64_t length) {
    return length >= DISK_LEAST && length % 512 == 0 &&
           (little(head + 510, 2) == 0xaa55 || little(head + 1080, 2) == 0xef53 || !memcmp(head, "XFSB", 4));
}

static bool is_iso(int fd) {
    char mark[5];
    return pread(fd, mark, sizeof mark, 32769) == sizeof mark && memcmp(mark, "CD001", sizeof mark) == 0;
}

static const char *workload_of(int fd, const struct mail_message *file) {
    uint8_t head[HEAD] = {0};
    if (file->offset || file->in_maildir) {
        return "mail";
    }
    if (pread(fd, head, sizeof head, 0) <= 0) {
        return "general";
    }
    if (is_postgres_table(head, file->length)) {
        return "postgresql";
    }
    if (is_postgres_log(head, file->length)) {
        return "postgresql-log";
    }
    if (is_innodb_table(head, file->length)) {
        return "innodb";
    }
    if (is_innodb_log(head, file->length)) {
        return "innodb-log";
    }
    for (const struct signature *s = SIGNATURES; s < SIGNATURES + sizeof SIGNATURES / sizeof *s; s++) {
        if (memcmp(head + s->offset, s->bytes, s->length) == 0) {
            return s->workload;
        }
    }
    /* An installer's image has a partition table too, but is never written. */
    if (is_transport_stream(head, 188) || is_transport_stream(head, 192) || is_iso(fd)) {
        return "media";
    }
    if (is_raw_disk(head, file->length)) {
        return "vm";
    }
    enum mail_form form = form_of(fd);
    return form == FORM_MESSAGE || form == FORM_BOX ? "mail" : "general";
}

static void report(const struct mail_message *file, uint64_t bytes) {
    int fd = mail_message_open(file);
    if (fd >= 0) {
        json_text("kind", "content");
        json_text("path", file->path);
        json_text("workload", workload_of(fd, file));
        json_count("bytes", bytes);
        json_end();
        close(fd);
    }
}

static uint64_t data_bytes(const struct file *file) {
    uint64_t bytes = file->extents ? 0 : file->range.length;
    for (const struct extent *extent = file->extents; extent && extent->end; extent++) {
        bytes += extent->end - extent->start;
    }
    return bytes;
}

static bool share_a_folder(const char *one, const char *other) {
    const char *slash = strrchr(one, '/');
    size_t length = slash ? (size_t)(slash + 1 - one) : 0;
    return strncmp(one, other, length) == 0 && !strchr(other + length, '/');
}

void content_report(const struct tree *tree) {
    uint64_t stride = (tree->bytes - tree->hole_bytes) / SAMPLES + 1;
    uint64_t passed = 0;
    const char *last_large = NULL;
    for (const struct file *file = tree->files; file < tree->files + tree->file_count; file++) {
        uint64_t bytes = file->attribute ? 0 : data_bytes(file);
        bool first_large = bytes >= LARGE && !(last_large && share_a_folder(last_large, file->range.path));
        last_large = first_large ? file->range.path : last_large;
        if (first_large || bytes >= stride) {
            report(&file->range, bytes);
        } else if ((passed += bytes) >= stride) {
            passed -= stride;
            report(&file->range, stride);
        }
    }
}
