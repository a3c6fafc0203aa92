/* The grid of a pass. Many kernels never check their bounds, and on a 2-D grid an item past the end
 * of a row would race with the start of the next. So the grid is exact unless a kernel needs groups
 * of a fixed size. */
#include "compute/slicer.h"
#include "filter/piece.h"
#include "scripts/opencl/cl-script.h"

#include <math.h>

enum {
    GROUP_ITEMS = 128,
    /* Nothing is known of the work for a pixel. */
    FIRST_SLICE_PIXELS = 1 << 15,
};

typedef union {
    gint8 i8;
    gint16 i16;
    gint32 i32;
    gint64 i64;
    float f32;
    double f64;
} Scalar;

typedef struct {
    const KlClPassRun *run;
    KlCl *cl;
    Scalar values[2 + KL_MAX_PARAMS];
    KlArg args[KL_CL_FIXED_ARGS + KL_MAX_PARAMS + 3];
    KlSize grid;
    int max_group;
} Launcher;

static Scalar to_scalar(const KlClScalar *type, double value)
{
    if (type->is_float)
        return type->size_bytes == 4 ? (Scalar){ .f32 = (float)value } : (Scalar){ .f64 = value };

    gint64 whole = llround(value);

    switch (type->size_bytes) {
    case 1:
        return (Scalar){ .i8 = (gint8)whole };
    case 2:
        return (Scalar){ .i16 = (gint16)whole };
    case 4:
        return (Scalar){ .i32 = (gint32)whole };
    default:
        return (Scalar){ .i64 = whole };
    }
}

static void set_arguments(Launcher *self)
{
    const KlClPassRun *run = self->run;

    self->args[0] = (KlArg)KL_ARG(run->src);
    self->args[1] = (KlArg)KL_ARG(run->dst);
    for (int i = 0; i < run->pass->n_scalars; i++) {
        const KlClScalarArg *arg = &run->pass->scalars[i];
        double value = i == 0   ? run->size.width
                       : i == 1 ? run->size.height
                                : kl_script_value(run->job, arg->param, 0);

        self->values[i] = to_scalar(arg->type, value);
        self->args[2 + i] = (KlArg){ arg->type->size_bytes, &self->values[i] };
    }
    for (int i = 0; run->missing_bytes && i < 2; i++)
        self->args[2 + run->pass->n_scalars + i] = (KlArg)KL_ARG(run->missing_bytes[i]);
}

static gboolean queue(const Launcher *self, KlRect items, KlSize group, GError **error)
{
    KlLaunch launch = {
        .kernel = self->run->kernel,
        .items = kl_rect_size(items),
        .group = group,
        .built = self->run->program,
        .first_item = { items.x, items.y },
    };

    return kl_rect_pixels(items) == 0 || kl_cl_run_args(self->cl, &launch, self->args, error);
}

/* Whole groups, and then the columns that are left. On a processor those go one by one, because
 * PoCL compiles a kernel again for each size of group. */
static gboolean queue_exactly(const Launcher *self, KlRect items, GError **error)
{
    int left_over = items.width % self->max_group;
    KlRect body = { items.x, items.y, items.width - left_over, items.height };
    KlRect rest = { kl_rect_right(body), items.y, left_over, items.height };
    gboolean is_gpu = kl_device_info(self->run->job->device)->is_gpu;

    return queue(self, body, (KlSize){ self->max_group, 1 }, error) &&
           queue(self, rest, (KlSize){ is_gpu ? left_over : 1, 1 }, error);
}

/* With no @group, the kernel cannot tell how @items are cut up. */
static gboolean run_piece(const Launcher *self, KlRect items, const KlSize *group,
                          double *elapsed_ms, GError **error)
{
    const KlJob *job = self->run->job;
    KlPiece piece = kl_piece_begin(job->watch, job->device, job->filter, self->run->pass->name);
    gboolean done =
        (group ? queue(self, items, *group, error) : queue_exactly(self, items, error)) &&
        kl_cl_finish(self->cl, error);

    *elapsed_ms = kl_piece_end(&piece);
    return done;
}

static gboolean run_in_slices(const Launcher *self, GError **error)
{
    const KlClPassRun *run = self->run;
    const KlJob *job = run->job;
    KlSlicer slicer =
        kl_slicer_start(job->device, kl_job_script_kind(job, run->pass->name), FIRST_SLICE_PIXELS);
    double most_pixels = (double)kl_device_info(job->device)->limits.launch_pixels;
    int width = run->size.width;

    for (int y = run->top, rows = 0; y < run->bottom && !kl_job_cancelled(job); y += rows) {
        double elapsed_ms = 0;

        rows = (int)CLAMP(MIN(slicer.work, most_pixels) / width, 1, run->bottom - y);

        KlRect items = run->pass->flat ? (KlRect){ y * width, 0, rows * width, 1 }
                                       : (KlRect){ 0, y, width, rows };

        if (!run_piece(self, items, NULL, &elapsed_ms, error))
            return FALSE;
        kl_slicer_note(&slicer, (double)rows * width, elapsed_ms);
    }
    return TRUE;
}

static int largest_divisor(int number, int limit)
{
    while (number % limit != 0)
        limit--;
    return limit;
}

static KlSize choose_group(const Launcher *self)
{
    const KlClPass *pass = self->run->pass;
    KlKernelInfo info = kl_cl_kernel_info(self->cl, self->run->program, pass->name);

    if (info.required_group[0])
        return (KlSize){ (int)info.required_group[0], (int)info.required_group[1] };
    if (pass->has_local_memory)
        return pass->flat ? (KlSize){ KL_CL_LOCAL_GROUP_ITEMS, 1 }
                          : (KlSize){ KL_CL_LOCAL_GROUP_SIDE, KL_CL_LOCAL_GROUP_SIDE };

    int width = largest_divisor(self->grid.width, self->max_group);

    return (KlSize){ width, largest_divisor(self->grid.height, self->max_group / width) };
}

gboolean kl_cl_script_launch(const KlClPassRun *run, GError **error)
{
    Launcher self = { run, kl_device_cl(run->job->device), .grid = run->size };

    if (run->pass->flat)
        self.grid = (KlSize){ run->size.width * run->size.height, 1 };
    self.max_group = MIN(GROUP_ITEMS, kl_cl_max_group(self.cl, run->program, run->kernel));
    set_arguments(&self);
    /* What is queued already must not count as the kernel's time. */
    if (!kl_cl_finish(self.cl, error))
        return FALSE;
    if (!((const KlClScript *)run->job->filter)->sees_grid)
        return run_in_slices(&self, error);

    KlSize group = choose_group(&self);
    double elapsed_ms = 0;

    return run_piece(&self, kl_rect_of(self.grid), &group, &elapsed_ms, error);
}
