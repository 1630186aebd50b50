/* Forms of image that are not raw. Each that cannot be read is named, with the way to convert it. */
#pragma once

#include "scan/image.h"

/** Whether it is a compressed or sparse image of Apple's in one file, which libmodi can unpack. */
bool formats_is_packed(struct image *image);

/** Exit with a message if the image is in any form that is known not to be raw. */
void formats_require_raw(struct image *image);

/** Exit with the message for an image of Apple's that a Mac must attach. `form` is "an ASIF disk image". */
_Noreturn void formats_refuse_apples(const char *path, const char *form);
