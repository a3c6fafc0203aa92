/* One picture from its file, through a recipe, to another file. Reading, filtering and writing take
 * turns, a strip at a time, so the picture need never be whole in memory. */
#pragma once

#include "codecs/codec.h"
#include "jobs/processor.h"

typedef struct {
    /* One of these three. The export takes a reader. */
    KlReader *reader;
    GBytes *file; /* the bytes of an image file */
    KlImage *image;
    const char *input; /* its path, for messages; or NULL */

    const KlRecipe *recipe;
    int depth_bits;   /* 0 for that of the picture */
    int later_images; /* that the processor will get */

    const char *path;
    FILE *stream; /* or NULL; an empty file that can seek, to write instead of the one at @path */
    int png_fd;   /* with no path: such a file for a PNG in sRGB, as the clipboard takes */
    const KlCodec *codec; /* or NULL, for that of kl_codec_for_export() */
    gboolean make_folders;
    gboolean overwrites; /* even a file with pages or layers, which the result lacks */
    KlEncodeOptions options;
    const KlProgress *progress;
} KlExportJob;

/* Adds what the result lacks to @left_out. An error names the file that it is about. */
gboolean kl_export_run(const KlExportJob *job, KlProcessor *processor, KlParts *left_out,
                       GError **error);
