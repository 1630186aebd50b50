#include "lib/fail.h"

/* Privacy controls guard ~/Library/Mail and raw disks, among others. */
const char *const fail_eperm_cure = " (macOS's privacy controls refuse in these words, even for root: give "
                                    "your terminal, or Remote Login, Full Disk Access in System Settings.)";
