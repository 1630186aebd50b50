/* An HFS+ or HFSX volume. */
#pragma once

#include "scan/reader.h"
#include "scan/volume.h"

/** Read the volume, or give its `refusal`. */
struct volume *hfs_read(struct reader *reader, const struct volume_options *options);
