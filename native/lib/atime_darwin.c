#include "lib/atime.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>

static void stop_updates(void) {
    setiopolicy_np(IOPOL_TYPE_VFS_ATIME_UPDATES, IOPOL_SCOPE_PROCESS, IOPOL_ATIME_UPDATES_OFF);
}

int atime_open(const char *path, int flags) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, stop_updates);
    return open(path, flags);
}
