/* The window's export of its one image. */
#pragma once

#include "codecs/codec.h"
#include "jobs/processor.h"

typedef struct {
    GBytes *file;   /* the bytes of an image file, */
    KlImage *image; /* or else this */
    const KlRecipe *recipe;
    const char *path;
    int png_fd; /* without a path: an empty file for a PNG in sRGB, as the clipboard takes */
    KlEncodeOptions options;
    const KlProgress *progress;
} KlExportJob;

/* Adds what the result lacks to @left_out. */
gboolean kl_export_run(const KlExportJob *job, KlProcessor *processor, KlParts *left_out,
                       GError **error);
