/* A JPEG XL file has a profile, or names its colour space by numbers much like CICP's. */
#pragma once

#include "codecs/codec-private.h"
#include "codecs/jxl/jxl-library.h"

/* Gives a new @image the file's colour space. Returns TRUE if the file has that as a profile. */
gboolean kl_jxl_colour_read(const JxlDecoder *decoder, KlImage *image);

JxlEncoderStatus kl_jxl_colour_write(JxlEncoder *encoder, const KlEncoding *encoding);
