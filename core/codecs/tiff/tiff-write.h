/* Writing TIFF: strips that are compressed on every core. */
#pragma once

#include "codecs/codec-private.h"

/* The stream must be seekable, and at its start. */
gboolean kl_tiff_write(const KlEncoding *encoding, GError **error);
