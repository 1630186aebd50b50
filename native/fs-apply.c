/* fs-apply: carry out a list of operations on a tree of files. */
#include "lib/cli.h"
#include "lib/content.h"
#include "lib/fail.h"
#include "lib/io.h"
#include "lib/json.h"
#include "lib/os.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char USAGE[] =
    "Usage: fs-apply LIST DIR\n"
    "\n"
    "Carry out the operations in the file LIST, in order, and then flush the volume.\n"
    "Each is `WORD SIZE PATH` and ends with a NUL. PATH lies below DIR.\n"
    "\n"
    "  add      Write a new file of SIZE bytes. Its path and size determine its content.\n"
    "  rewrite  Truncate a file, and write it in the same way.\n"
    "  check    Fail unless a file holds that content.\n"
    "  remove   Delete a file.\n"
    "  mkdir    Make a folder.\n"
    "  rmdir    Delete an empty folder.";

/* Each chunk of a file is a window on one pool of random bytes, so making content costs no time. */
enum { CHUNK = 256 * 1024 };
static unsigned char pool[2 * CHUNK];

static const unsigned char *chunk_of(const char *path, uint64_t left) {
    return pool + (content_sum(path, strlen(path), 0) + left / CHUNK + left) % CHUNK;
}

static void write_file(const char *path, uint64_t size, int flags) {
    int fd = io_open(path, O_WRONLY | O_NOFOLLOW | flags);
    for (uint64_t left = size; left;) {
        size_t length = left < CHUNK ? (size_t)left : CHUNK;
        io_write(fd, chunk_of(path, left), length, path);
        left -= length;
    }
    io_close(fd, path);
}

static void check_file(const char *path, uint64_t size) {
    static unsigned char buffer[CHUNK];
    int fd = io_open(path, O_RDONLY | O_NOFOLLOW);
    uint64_t left = size;
    for (size_t length = CHUNK; length == CHUNK; left -= length) {
        length = left < CHUNK ? (size_t)left : CHUNK;
        if (io_read(fd, buffer, CHUNK, path) != length || memcmp(buffer, chunk_of(path, left), length) != 0) {
            fail("%s does not hold what was written", path);
        }
    }
    io_close(fd, path);
}

static void require(int status, const char *action, const char *path) {
    if (status != 0) {
        fail_errno(action, path);
    }
}

static void apply(const char *word, uint64_t size, const char *path) {
    if (strcmp(word, "add") == 0) {
        write_file(path, size, O_CREAT | O_EXCL);
    } else if (strcmp(word, "rewrite") == 0) {
        write_file(path, size, O_TRUNC);
    } else if (strcmp(word, "check") == 0) {
        check_file(path, size);
    } else if (strcmp(word, "remove") == 0) {
        require(unlink(path), "delete", path);
    } else if (strcmp(word, "mkdir") == 0) {
        require(mkdir(path, 0755), "create", path);
    } else if (strcmp(word, "rmdir") == 0) {
        require(rmdir(path), "delete", path);
    } else {
        fail("%s is not an operation: see --help", word);
    }
}

/* A user's history names the paths, and none may lead out of the tree. */
static bool stays_inside(const char *path) {
    char *between_slashes = must_format("/%s/", path);
    bool inside = path[0] != '/' && !strstr(between_slashes, "/../");
    free(between_slashes);
    return inside;
}

int main(int argc, char **argv) {
    struct cli_operands operands = cli_parse(argc, argv, USAGE, (const struct cli_option[]){{0}}, 2, 2);
    const char *list_path = operands.values[0];
    FILE *list = fopen(list_path, "r");
    if (!list) {
        fail_errno("open", list_path);
    }
    require(chdir(operands.values[1]), "enter", operands.values[1]);
    content_fill(pool, sizeof pool, 1, 0);

    char *line = NULL;
    size_t room = 0;
    uint64_t done = 0;
    for (; getdelim(&line, &room, '\0', list) > 0; done++) {
        char word[8];
        uint64_t size;
        int end = 0;
        if (sscanf(line, "%7s %" SCNu64 "%n", word, &size, &end) != 2 || line[end] != ' ' ||
            !stays_inside(line + end + 1)) {
            fail("operation %" PRIu64 " of %s is not a word, a size and a path below the tree", done + 1, list_path);
        }
        apply(word, size, line + end + 1);
    }
    require(ferror(list), "read", list_path);
    os_flush_volume(".");
    json_count("operations", done);
    json_end();
    free(line);
    fclose(list);
    return 0;
}
