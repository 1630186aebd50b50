/* macOS's privacy controls, for LD_PRELOAD: whatever lies inside a folder called Guarded gives EPERM. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* Each function is passed on with five words of arguments, of which number `PATH` is its path. */
#define GUARD(name, PATH, failure)                                                                           \
    long name(char *a, char *b, char *c, char *d, char *e) {                                                 \
        const char *path = (char *[]){a, b}[PATH];                                                           \
        if (path && strstr(path, "/Guarded/")) {                                                             \
            errno = EPERM;                                                                                   \
            return failure;                                                                                  \
        }                                                                                                    \
        return ((long (*)(char *, char *, char *, char *, char *))dlsym(RTLD_NEXT, #name))(a, b, c, d, e);   \
    }

GUARD(access, 0, -1)
GUARD(chdir, 0, -1)
GUARD(faccessat, 1, -1)
GUARD(open, 0, -1)
GUARD(open64, 0, -1)
GUARD(openat, 1, -1)
GUARD(opendir, 0, 0)

/* Some guarded files can still be examined. */
#ifdef HIDDEN
GUARD(fstatat, 1, -1)
GUARD(lstat, 0, -1)
GUARD(lstat64, 0, -1)
GUARD(stat, 0, -1)
GUARD(stat64, 0, -1)
GUARD(statx, 1, -1)
#endif
