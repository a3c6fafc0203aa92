#include "builtins/scale.h"

/* As in kernels/filters/scale.cl. */
enum {
    GROUP_ROWS = 4,
};

typedef enum {
    AS_STORED,
    FOR_DISPLAY,
    THROUGH_CURVES,
    THROUGH_GRID,
} Output;

static Output output_of(const KlJob *job)
{
    if (kl_scaling_colours(job))
        return kl_colour_table_is_grid(kl_scaling_colours(job)) ? THROUGH_GRID : THROUGH_CURVES;
    return job->dst->pixels.format == KL_FORMAT_DISPLAY ? FOR_DISPLAY : AS_STORED;
}

/* The device works out the weights too: the host would take longer for them than it does for all.
 */
gboolean kl_scaling_opencl(const KlScaling *self, const KlJob *job, GError **error)
{
    KlCl *cl = kl_device_cl(job->device);
    KlAxis across = self->across, down = self->down;
    int groups = kl_ceil_div(job->area.height, GROUP_ROWS);
    /* The inputs of one group's rows. */
    int span = down.taps + kl_ceil_div((GROUP_ROWS - 1) * down.input, down.output);
    KlLaunch weigh = { "scale_weights",
                       job->src->pixels.format,
                       { groups * GROUP_ROWS + job->area.width, 1 },
                       .is_flat = TRUE,
                       .linear = self->linear };
    KlLaunch scale = { "scale", weigh.format, .linear = self->linear };
    int items = kl_cl_group_limit(cl, &scale, error);
    KlRect room = { 0, 0, groups * span + kl_ceil_div(job->area.width * across.taps, 4), 1 };
    g_autoptr(KlBuffer) weights =
        items ? kl_buffer_new(job->device, room, KL_FORMAT_FLOAT, error) : NULL;
    /* So many that their inputs are one for each item, if that can be. */
    int columns = CLAMP((items - across.taps) * across.output / across.input + 1, 1, items);
    cl_mem table = kl_scaling_colours(job) ? kl_scaling_colours(job)->memory : NULL;
    Output output = output_of(job);

    if (!weights)
        return FALSE;
    scale.items = (KlSize){ kl_ceil_div(job->area.width, columns) * items, groups };
    scale.group = (KlSize){ items, 1 };
    return kl_cl_run(cl, &weigh, error, KL_ARG(weights->memory), KL_ARG(job->area), KL_ARG(across),
                     KL_ARG(down), KL_ARG(span)) &&
           kl_cl_run(cl, &scale, error, KL_ARG_JOB(job), KL_ARG(weights->memory), KL_ARG(across),
                     KL_ARG(down), KL_ARG(span), KL_ARG(columns), KL_ARG(output), KL_ARG(table));
}
