#include "lib/fail.h"

const char *const fail_eperm_cure = "";
