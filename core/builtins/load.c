/* A picture that a script loads. */
#include "base/error.h"
#include "builtins/backends.h"
#include "codecs/codec.h"

#include <glib/gi18n-lib.h>

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    const double *size = job->values[0].numbers;

    plan->size = (KlSize){ (int)size[0], (int)size[1] };
    plan->format = KL_FORMAT_ALPHA8;
    plan->reads_all = TRUE;
}

static gboolean run(const KlJob *job, GError **error)
{
    const KlData *file = job->values[0].data;
    g_autoptr(GError) cause = NULL;
    g_autoptr(KlImage) image = kl_image_decode(file->bytes, &cause);

    if (!image)
        return kl_fail(error, KL_ERROR_PROGRAM, _("“%s” cannot be loaded: %s"), file->name,
                       cause->message);

    const KlPixels *pixels = &image->pixels;

    /* MFG takes the high byte. */
    for (gsize i = 0; kl_format_depth(pixels->format) == 16 && i < kl_pixels_size_bytes(pixels) / 2;
         i++)
        pixels->data[i] = ((const guint16 *)pixels->data)[i] >> 8;
    return kl_job_fill(job, pixels->data, error);
}

const KlFilter kl_filter_load = {
    .id = "load",
    KL_PARAMS({ .id = "file" }),
    .plan = plan,
    .run = run,
};
