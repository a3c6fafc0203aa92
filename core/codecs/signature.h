/* Telling a file's format from its first bytes. */
#pragma once

#include "codecs/codec.h"

/* Fails with the format's name, if it is one that we know but do not read. */
const KlCodec *kl_signature_find_codec(const guint8 *data, gsize size_bytes, GError **error);
