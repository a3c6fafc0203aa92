#include "render/clipping.h"

#include "builtins/backends.h"

/* In 8 bits, as in kernels/library/clipping.cl. */
static const int warnings[][3] = {
    [KL_CLIPPED_BLACK] = { 0, 96, 255 },
    [KL_CLIPPED_WHITE] = { 255, 0, 0 },
};

static inline void mark_row(guint8 *pixel, int count, KlFormat format)
{
    for (int x = 0; x < count; x++, pixel += kl_format_pixel_bytes(format)) {
        KlClipping clipping = kl_pixel_clipping(pixel, format);

        for (int c = 0; c < 3 && clipping != KL_NOT_CLIPPED; c++)
            kl_pixel_set_channel(pixel, format, c,
                                 warnings[clipping][c] * (kl_format_max(format) / 255));
    }
}

static void mark_tile(const KlJob *job, KlRect tile, const void *data)
{
    for (int y = tile.y; y < kl_rect_bottom(tile); y++) {
        guint8 *row = kl_pixels_at(&job->dst->pixels, tile.x, y);

        memcpy(row, kl_pixels_at(&job->src->pixels, tile.x, y),
               tile.width * kl_format_pixel_bytes(job->format));
        /* With a constant format, each loop is compiled for its depth. */
        if (kl_format_depth(job->format) == 16)
            mark_row(row, tile.width, KL_FORMAT_ALPHA16);
        else
            mark_row(row, tile.width, KL_FORMAT_ALPHA8);
    }
}

static void run_on_host(const KlJob *job)
{
    kl_job_for_each_tile(job, 0, mark_tile, NULL);
}

static gboolean run_opencl(const KlJob *job, GError **error)
{
    KlLaunch launch = kl_library_launch(job, "clipping.cl", "mark_clipping");

    return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_JOB(job));
}

static gboolean run(const KlJob *job, GError **error)
{
    return kl_job_dispatch(job, (KlBackends){ run_on_host, run_on_host, run_opencl }, error);
}

const KlFilter kl_filter_clipping = { .id = "clipping", .run = run };
