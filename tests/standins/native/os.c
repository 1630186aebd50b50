/* Linux's system layer, answering with the pretended machine's volumes and FreeBSD's lack of a counter. */
#define os_volume_of real_volume_of
#define os_bytes_read real_bytes_read
#define io_open plain_open
#define io_close plain_close
#include "lib/os_linux.c"
#undef os_volume_of
#undef os_bytes_read

#include "lib/fail.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

/* A Mac's programs need not link lib/io.c. */
int plain_open(const char *path, int flags) {
    return open(path, flags);
}

void plain_close(int fd, const char *path) {
    (void)path;
    close(fd);
}

int64_t os_bytes_read(void) {
#ifdef PRETENDED_freebsd
    return -1;
#else
    return real_bytes_read();
#endif
}

#ifdef PRETENDED_freebsd
/* As with the devices' counters, every read seems to have missed the ARC. */
int getrusage(__rusage_who_t who, struct rusage *usage) {
    static long looks;
    int status = (int)syscall(SYS_getrusage, who, usage);
    usage->ru_inblock = ++looks << 20;
    return status;
}
#endif

struct os_volume os_volume_of(const char *path) {
    struct os_volume volume = real_volume_of(path);
    struct os_volume row = volume;
    char *real = must_format("%s/", realpath(path, NULL));
    FILE *table = fopen(must_format("%s/mounts", getenv("STANDIN")), "r");
    while (fscanf(table, "%1023s %31s %1023[^\n]", row.device, row.type, row.mount_point) == 3) {
        size_t length = strlen(row.mount_point);
        if (length == 1 || (strncmp(real, row.mount_point, length) == 0 && real[length] == '/')) {
            volume = row;
        }
    }
    fclose(table);
    return volume;
}
