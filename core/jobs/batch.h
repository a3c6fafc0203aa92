/* Takes many files through a recipe. While one image is filtered, other threads decode and encode
 * others, as far as a budget of memory allows. */
#pragma once

#include "codecs/codec.h"
#include "jobs/processor.h"

typedef struct {
    /* Equally long, and ending with NULL. An output may be its own input, but no other file's input
     * or output. */
    char *const *inputs, *const *outputs;
    const KlRecipe *recipe;
    KlEncodeOptions options; /* whether a result replaces its source is found out for each */
    gboolean make_folders;
    GCancellable *cancel; /* optional: files not yet written then fail with G_IO_ERROR_CANCELLED */

    /* Optional, and as in KlExportJob. A stream is for a single file. */
    const KlCodec *codec;
    int depth_bits;
    FILE *stream;
    const GPtrArray *recipes; /* optional: one for each file, in the place of @recipe */

    /* For the files and images in hand; one that needs more is done alone. The processor's working
     * space comes on top, once. 0 means a share of the computer's memory. */
    gsize budget_bytes;
    int threads; /* 0 means enough for every core */

    /* All are optional, and are called on the calling thread. @index is the first file that is not
     * yet finished, and @ahead is how many files' worth of work is done from that one on. */
    void (*progress)(int index, double ahead, void *data);
    /* For every file, in order. @error may be NULL, and names the file. */
    void (*finished)(int index, const GError *error, const KlParts *left_out, void *data);
    /* The CPU has taken over from a device that failed. */
    void (*fell_back)(const char *notice, void *data);
    void *data;
} KlBatch;

typedef struct {
    int failures;
    int most_in_hand; /* at one time */
} KlBatchOutcome;

/* Goes on past a file that fails. Other threads use @processor, and so its watch, one at a time. */
KlBatchOutcome kl_batch_run(const KlBatch *batch, KlProcessor *processor);
