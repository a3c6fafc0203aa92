/* One piece of work for a filter, and the means to share it between cores. */
#pragma once

#include "base/progress.h"
#include "builtins/simd/row-ops.h"
#include "compute/device.h"

#include <gio/gio.h>

typedef struct KlFilter KlFilter;

/* Tiles start every multiple of this many columns. */
#define KL_STRIP_WIDTH 2048

/* Told of each piece of a script's work that cannot be interrupted, such as one launch, before it
 * starts and once it is done. A kernel may take many pieces. Compiling is not one. */
typedef struct {
    void (*begin)(const KlFilter *filter, const char *kernel, void *data);
    void (*end)(const KlFilter *filter, const char *kernel, double elapsed_ms, void *data);
    void *data;
} KlKernelWatch;

/* All of a filter's input, scaled to the size that the filter asked for. */
typedef struct {
    KlBuffer *buffer;
    int serial; /* no other pixels ever have the same */
} KlOverview;

/* With a new serial. It borrows @buffer. */
KlOverview kl_overview_of(KlBuffer *buffer);

/* A filter fills @area of @dst, and touches nothing else. @src holds all of the input image that
 * the filter asked for, so a pixel outside @src is outside the image: use the nearest one.
 * The result must not depend on how an image is cut into areas. */
typedef struct {
    const KlFilter *filter;
    KlDevice *device;
    const double *values; /* one for each parameter, already checked */
    KlSize input, output; /* of the whole images */
    const KlBuffer *src, *dst;
    KlRect area;
    GCancellable *cancel;         /* once set, the result is thrown away */
    const KlKernelWatch *watch;   /* or NULL */
    const KlColourTable *colours; /* for writing KL_FORMAT_DISPLAY; NULL if the input is sRGB */
    const KlOverview *overview;
    gboolean began_gray; /* for a model: the source was gray, or an earlier step made it so */
    const KlProgress *progress; /* or NULL; only a slow filter need report */
    /* Only for a preview: where the filter may leave work for this stage's next frame. */
    GData **memo;
    gboolean *interpreted; /* or NULL; see KlCost */
} KlJob;

typedef void (*KlTileFunc)(const KlJob *job, KlRect tile, const void *data);

/* Cuts the area into tiles whose rows fit the caches, and calls @func for each, on every core.
 * Tiles grow with @halo, the margin that each one works through again. */
void kl_job_for_each_tile(const KlJob *job, int halo, KlTileFunc func, const void *data);

/* Loops over rows ask this, so that a newer request waits for no more than one row. */
static inline gboolean kl_job_cancelled(const KlJob *job)
{
    return g_cancellable_is_cancelled(job->cancel);
}

static inline const KlRowOps *kl_job_row_ops(const KlJob *job)
{
    return kl_row_ops_get(kl_device_info(job->device)->cpu_level);
}

/* For kl_slicer_start(): how long a script's @kernel takes may depend on its text and every value.
 */
guint kl_job_script_kind(const KlJob *job, const char *kernel);

/* A launch of @kernel with one work-item for each pixel of the area. */
static inline KlLaunch kl_job_launch(const KlJob *job, const char *kernel)
{
    return (KlLaunch){ kernel, job->src->pixels.format, kl_rect_size(job->area) };
}

/* As in kernels/filters/common.cl. */
#define KL_COLUMN_ROWS 4

/* The same with one for each short column of pixels. */
static inline KlLaunch kl_job_launch_columns(const KlJob *job, const char *kernel)
{
    KlLaunch launch = kl_job_launch(job, kernel);

    launch.items.height = kl_ceil_div(launch.items.height, KL_COLUMN_ROWS);
    return launch;
}

/* The arguments that most kernels start with. */
#define KL_ARG_JOB(job) KL_ARG_BUFFER((job)->src), KL_ARG_BUFFER((job)->dst), KL_ARG((job)->area)

/* A row holds @count cells of @cell_bytes, of which @filled from @first on are set. This repeats
 * the outermost of those to both ends. */
void kl_row_repeat_edges(void *row, gsize cell_bytes, int count, int first, int filled);
