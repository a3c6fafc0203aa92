/* PNG's text chunks: a keyword and a text, perhaps deflated. XMP is such a text, and ImageMagick
 * and GIMP store EXIF and IPTC data in them too. All of a file's may inflate to 32 MB. */
#pragma once

#include "codecs/png/png-chunks.h"

#define KL_PNG_XMP_KEYWORD "XML:com.adobe.xmp"
#define KL_PNG_RAW_KEYWORD "Raw profile type "

/* What is known of one file's texts so far. It starts as zeros. */
typedef struct {
    gsize inflated_bytes;
    GBytes *exif; /* which gives way to an eXIf chunk */
} KlPngTexts;

/* What follows the keyword of a text or a profile, inflated. Empty if it is damaged or too large.
 */
GBytes *kl_png_chunk_contents(const KlPngChunk *chunk, KlPngTexts *texts);

void kl_png_read_text(KlImage *image, const KlPngChunk *chunk, KlPngTexts *texts);
void kl_png_finish_texts(KlImage *image, KlPngTexts *texts);

/* The data of a tEXt chunk that holds @block as the raw profile @name. */
GString *kl_png_format_raw_profile(const char *name, GBytes *block);
