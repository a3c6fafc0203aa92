/* The grid of a pass. Many kernels never check their bounds, and on a 2-D grid an item past the end
 * of a row would race with the start of the next. So the grid is exact unless a kernel needs groups
 * of a fixed size. */
#include "base/error.h"
#include "compute/slicer.h"
#include "filter/piece.h"
#include "scripts/opencl/run/run.h"

#include <glib/gi18n-lib.h>

enum {
    GROUP_ITEMS = 128,
    /* Nothing is known of the work for an item. */
    FIRST_SLICE_ITEMS = 1 << 15,
};

typedef struct {
    const KlClRun *run;
    const KlClArguments *arguments;
    const KlKernelWatch *watch;
    const char *name;   /* the pass's */
    const char *kernel; /* that, or its stand-in for bands */
    KlSize grid, group;
    int layers;
    gboolean is_flat;
} Launcher;

static gboolean queue(const Launcher *self, KlRect items, KlSize group, GError **error)
{
    KlLaunch launch = {
        .kernel = self->kernel,
        .items = kl_rect_size(items),
        .group = group,
        .built = self->run->program,
        .first_item = { items.x, items.y },
        .layers = self->layers,
    };

    return kl_rect_pixels(items) == 0 ||
           kl_cl_run_args(self->run->cl, &launch, self->arguments->args, error);
}

/* Whole groups, and then the columns and the rows that are left. On a processor the columns go one
 * by one, because PoCL compiles a kernel again for each size of group. */
static gboolean queue_exactly(const Launcher *self, KlRect items, GError **error)
{
    KlSize left = { items.width % self->group.width, items.height % self->group.height };
    KlRect body = { items.x, items.y, items.width - left.width, items.height - left.height };
    KlRect right = { kl_rect_right(body), items.y, left.width, items.height };
    KlRect below = { items.x, kl_rect_bottom(body), body.width, left.height };
    gboolean is_gpu = kl_device_info(self->run->job->device)->is_gpu;

    return queue(self, body, self->group, error) &&
           queue(self, right, (KlSize){ is_gpu ? left.width : 1, 1 }, error) &&
           queue(self, below, (KlSize){ self->group.width, 1 }, error);
}

/* If it @is_exact, the kernel cannot tell how @items are cut up. */
static gboolean run_piece(const Launcher *self, KlRect items, gboolean is_exact, double *elapsed_ms,
                          GError **error)
{
    const KlJob *job = self->run->job;
    KlPiece piece = kl_piece_begin(self->watch, job->device, job->filter, self->name);

    gboolean done =
        (is_exact ? queue_exactly(self, items, error) : queue(self, items, self->group, error)) &&
        kl_cl_finish(self->run->cl, error);

    *elapsed_ms = kl_piece_end(&piece);
    /* A GPU gives up so when a kernel reaches for memory that is not its own. */
    if (!done)
        g_prefix_error(error, _("The kernel “%s” failed; it may reach outside its buffers. "),
                       self->name);
    return done;
}

static gboolean run_in_slices(const Launcher *self, GError **error)
{
    const KlClRun *run = self->run;
    const KlJob *job = run->job;
    KlSlicer slicer =
        kl_slicer_start(job->device, kl_job_script_kind(job, self->name), FIRST_SLICE_ITEMS);
    double most_items = (double)kl_device_info(job->device)->limits.launch_pixels;
    gboolean is_plain = self->arguments->pass->is_plain;
    /* A 1-D grid is cut into rows too: the picture's, or else ones of a group each. */
    int width = !self->is_flat ? self->grid.width
                : is_plain     ? run->inputs.size.width
                               : self->group.width;
    int bottom = is_plain        ? kl_rect_bottom(run->window)
                 : self->is_flat ? kl_ceil_div(self->grid.width, width)
                                 : self->grid.height;

    /* An item that goes through a whole row or column has that much more to do. */
    double row_work =
        MAX(width, (double)kl_rect_pixels(run->frame) / MAX(bottom, run->frame.height));

    for (int y = is_plain ? run->window.y : 0, rows = 0; y < bottom && !kl_job_cancelled(job);
         y += rows) {
        double elapsed_ms = 0;

        rows = (int)CLAMP(MIN(slicer.work, most_items) / row_work, 1, bottom - y);
        rows = MIN(kl_round_up(rows, self->group.height), bottom - y);

        KlRect items =
            self->is_flat
                ? (KlRect){ y * width, 0,
                            (int)MIN((gint64)rows * width, self->grid.width - y * width), 1 }
                : (KlRect){ 0, y, width, rows };

        if (!run_piece(self, items, TRUE, &elapsed_ms, error))
            return FALSE;
        kl_slicer_note(&slicer, rows * row_work, elapsed_ms);
    }
    return TRUE;
}

static int largest_divisor(int number, int limit)
{
    while (number % limit != 0)
        limit--;
    return limit;
}

/* For a kernel that can take any. */
static KlSize choose_group(const Launcher *self)
{
    const KlClRun *run = self->run;
    int most_items = kl_cl_max_group(run->cl, run->program, self->kernel);
    KlSize usual = { MIN(GROUP_ITEMS, most_items), 1 };
    KlSize group = kl_job_group(run->job, usual, self->is_flat, most_items);

    gboolean is_wished = !kl_size_equal(group, usual) && self->arguments->pass->takes_any_group;

    if (!run->script->sees_grid || is_wished ||
        (self->grid.width % group.width == 0 && self->grid.height % group.height == 0))
        return group;

    int width = largest_divisor(self->grid.width, usual.width);

    return (KlSize){ width, largest_divisor(self->grid.height, usual.width / width) };
}

KlSize kl_cl_wished_group(const KlClRun *run, const KlClPass *pass)
{
    if (!pass->takes_any_group)
        return pass->group;
    return kl_job_group(run->job, pass->group, pass->dimensions == 1,
                        kl_cl_max_group(run->cl, run->program, pass->kernel->name));
}

static gboolean check_local_memory(const Launcher *self, KlKernelInfo info, GError **error)
{
    gsize size_bytes = 0;

    for (const KlArg *arg = self->arguments->args; arg->size_bytes; arg++)
        size_bytes += arg->value ? 0 : arg->size_bytes;
    return size_bytes <= info.device_local_bytes ||
           kl_fail(error, KL_ERROR_USAGE, _("“%s” needs %zu bytes of local memory, but %s has %zu"),
                   self->name, size_bytes, kl_device_info(self->run->job->device)->name,
                   (gsize)info.device_local_bytes);
}

static double moved_bytes(const KlClRun *run, const KlClArguments *arguments)
{
    double sum = 0;

    for (int i = 0; i < arguments->pass->kernel->n_arguments; i++) {
        const KlClBinding *binding = &arguments->pass->bindings[i];
        double share =
            binding->role <= KL_CL_PICTURE ? (double)run->window.height / run->frame.height : 1;

        if (binding->role <= KL_CL_PICTURE && binding->layout.channels == KL_CL_PLANAR)
            share *= 0.75;
        sum += (binding->is_read + binding->is_written) * share *
               (double)arguments->held[i].plane.size_bytes;
    }
    return sum;
}

gboolean kl_cl_grid_is_rounded(const KlClRun *run, const KlClPass *pass)
{
    return pass->group.width &&
           (kl_cl_length(pass->grid[0], &run->inputs) % pass->group.width != 0 ||
            kl_cl_length(pass->grid[1], &run->inputs) % pass->group.height != 0);
}

gboolean kl_cl_launch(const KlClRun *run, const KlClArguments *arguments, gboolean is_quiet,
                      GError **error)
{
    const KlClPass *pass = arguments->pass;
    g_autofree char *kernel =
        g_strconcat(run->is_banded ? KL_CL_BAND_PREFIX : "", pass->kernel->name, NULL);
    KlKernelInfo info = kl_cl_kernel_info(run->cl, run->program, kernel);
    Launcher self = {
        run,
        arguments,
        is_quiet ? NULL : run->job->watch,
        pass->kernel->name,
        kernel,
        .grid = { kl_cl_length(pass->grid[0], &run->inputs),
                  kl_cl_length(pass->grid[1], &run->inputs) },
        .group = pass->group,
        .layers = pass->dimensions == 3 ? kl_cl_length(pass->grid[2], &run->inputs) : 0,
        .is_flat = pass->dimensions == 1,
    };
    double elapsed_ms = 0;

    if (info.required_group[0])
        self.group = (KlSize){ (int)info.required_group[0], (int)info.required_group[1] };

    gboolean is_exact = self.group.width == 0;
    gboolean is_fixed = !is_exact && !pass->takes_any_group;

    if (!is_fixed)
        self.group = is_exact ? choose_group(&self) : kl_cl_wished_group(run, pass);
    /* What is queued already must not count as the kernel's time. */
    if (!check_local_memory(&self, info, error) || !kl_cl_finish(run->cl, error))
        return FALSE;
    if (!is_quiet)
        kl_job_note_launch(run->job, self.name,
                           (KlLaunchFacts){ self.group, is_fixed, moved_bytes(run, arguments) });
    if (is_exact && !run->script->sees_grid)
        return run_in_slices(&self, error);
    return run_piece(&self, kl_rect_of(self.grid), FALSE, &elapsed_ms, error);
}
