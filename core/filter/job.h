/* One piece of work for a filter, and the means to share it between cores. */
#pragma once

#include "base/param.h"
#include "base/progress.h"
#include "compute/device.h"

#include <gio/gio.h>

typedef struct KlFilter KlFilter;
typedef struct KlNews KlNews;
typedef struct KlWishes KlWishes;

/* In a tall area, tiles start at multiples of this many columns. */
#define KL_STRIP_WIDTH 2048

/* Told of each piece of a script's work that cannot be interrupted, such as one launch, before it
 * starts and once it is done. A kernel may take many pieces. Compiling is not one. */
typedef struct {
    void (*begin)(const KlFilter *filter, const char *kernel, void *data);
    void (*end)(const KlFilter *filter, const char *kernel, double elapsed_ms, void *data);
    void *data;

    /* Both are optional; see filter/news.h. */
    void (*heard)(const KlFilter *filter, const KlNews *news, void *data);
    const KlWishes *wishes;
} KlKernelWatch;

/* A filter fills @area of @dst, and touches nothing else. @src holds all of the input image that
 * the filter asked for, so a pixel outside @src is outside the image: use the nearest one.
 * The result must not depend on how an image is cut into areas. */
typedef struct {
    const KlFilter *filter;
    KlDevice *device;
    const KlValue *values; /* already checked */
    KlSize input, output;  /* of the whole images */
    KlFormat format;       /* of the input */
    KlRect area;
    const KlBuffer *src, *dst;
    /* The further inputs, in the plan's order. One that a mask hides all of is empty. */
    const KlBuffer *const *others;
    gboolean began_gray; /* the photo was gray, or an earlier step made it so */

    /* The rest is optional. */
    GCancellable *cancel; /* once set, the result is thrown away */
    const KlKernelWatch *watch;
    const KlProgress *progress; /* only a slow filter need report */
    GData **memo;               /* in a preview: where to leave work for the next frame */
    gboolean *interpreted;      /* see KlCost */
} KlJob;

/* The value of parameter @index, which is one number. */
static inline double kl_job_number(const KlJob *job, int index)
{
    return job->values[index].numbers[0];
}

typedef void (*KlTileFunc)(const KlJob *job, KlRect tile, const void *data);

/* Cuts the area into tiles whose rows fit the caches, and calls @func for each, on every core.
 * Tiles grow with @halo, the margin that each one works through again. */
void kl_job_for_each_tile(const KlJob *job, int halo, KlTileFunc func, const void *data);

/* Loops over rows ask this, so that a newer request waits for no more than one row. */
static inline gboolean kl_job_cancelled(const KlJob *job)
{
    return g_cancellable_is_cancelled(job->cancel);
}

/* For kl_slicer_start(): how long a script's @kernel takes may depend on every value. */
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

/* Copies @count pixels of row @y of @src to @row, from column @x on, with the edges repeated. At
 * least one of those columns must be in @src. */
void kl_row_read(void *row, const KlPixels *src, int x, int y, int count);
