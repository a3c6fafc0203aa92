/* A kernel may take a millisecond or an hour, so it runs in slices, of an estimated number of
 * operations. */
#include "base/parallel.h"
#include "compute/slicer.h"
#include "filters/mfg/mfg-filter.h"
#include "filters/piece.h"
#include "mfg/backends/opencl.h"
#include "mfg/backends/host.h"

#include <math.h>

/* Operations in a first slice: a slow device of the kind does them well within a second. */
#define FIRST_SLICE_ON_GPU 2e9
#define FIRST_SLICE_ON_CPU 5e7

/* Less work than this is done before another core has woken up. */
#define MIN_PARALLEL_OPERATIONS 1e6

enum {
    GROUP_WIDTH = 64,
    GROUP_ITEMS = 256,
    /* PoCL keeps the local tensors of a whole group on one thread's stack. */
    GROUP_LOCAL_WORDS = 1 << 16,
    PARTS_PER_THREAD = 4,
};

typedef struct {
    const KlMfgRun *run;
    const KlTask *task;
    double cost; /* of an element */
    KlRect slice;

    KlNativeKernel native; /* on the host: this, or else the interpreter */
    int parts;

    KlLaunch launch;
} Kernel;

static gboolean should_stop(const void *job)
{
    return kl_job_cancelled(job);
}

#ifdef KL_HAVE_AVX2
static gboolean has_avx2(const KlDevice *device)
{
    const KlDeviceInfo *info = kl_device_info(device);

    return info->backend.kind == KL_BACKEND_CPU && info->cpu_level >= KL_CPU_AVX2;
}
#endif

static void interpret(const KlMfgRun *run, const KlTask *task, KlRect area)
{
    KlMachine machine = { run->program, run->host, run->slots, should_stop, run->job };
    KlInterpreter *interpreter = kl_interpret_baseline;

#ifdef KL_HAVE_AVX2
    if (has_avx2(run->job->device))
        interpreter = kl_interpret_avx2;
#endif
    interpreter(&machine, task, area);
}

/* The reference always interprets, so that it checks the compiled code. */
static KlNativeKernel find_native(const KlJob *job, int index)
{
    const KlNativeFilter *native = kl_native_filters_baseline;

    if (!job->filter->bundled || job->filter->source->shown_tensor ||
        kl_device_info(job->device)->backend.kind != KL_BACKEND_CPU)
        return NULL;
#ifdef KL_HAVE_AVX2
    if (has_avx2(job->device))
        native = kl_native_filters_avx2;
#endif
    while (native->id && !g_str_equal(native->id, job->filter->id))
        native++;
    if (!native->id)
        return NULL;
    return (kl_format_depth(job->src->pixels.format) == 8 ? native->kernels8
                                                          : native->kernels16)[index];
}

static void run_part(int index, void *data)
{
    const Kernel *self = data;
    KlRect part =
        self->slice.height >= self->parts
            ? kl_rect_band(self->slice, index, self->parts)
            : kl_rect_transposed(kl_rect_band(kl_rect_transposed(self->slice), index, self->parts));

    if (kl_rect_pixels(part) == 0 || kl_job_cancelled(self->run->job))
        return;
    if (self->native)
        self->native(self->run->host, self->run->slots, part);
    else
        interpret(self->run, self->task, part);
}

static void run_on_host(Kernel *self)
{
    gint64 elements = kl_rect_pixels(self->slice);
    gboolean alone = kl_device_info(self->run->job->device)->backend.kind == KL_BACKEND_REFERENCE ||
                     self->cost * (double)elements < MIN_PARALLEL_OPERATIONS;

    self->parts =
        alone ? 1 : (int)CLAMP(elements / GROUP_WIDTH, 1, kl_parallel_threads() * PARTS_PER_THREAD);
    if (self->parts == 1)
        run_part(0, self);
    else
        kl_parallel_for(self->parts, run_part, self);
}

static gboolean run_on_opencl(Kernel *self, GError **error)
{
    const KlMfgRun *run = self->run;
    const KlTask *task = self->task;
    KlCl *cl = kl_device_cl(run->job->device);
    g_autofree KlArg *args = g_new0(KlArg, task->n_reads + task->n_ops + 3);
    KlArg *arg = args;

    for (int i = 0; i <= task->n_reads; i++) {
        int index = i < task->n_reads ? task->reads[i] : task->tensor;
        const KlMfgTensor *tensor = &run->program->tensors[index];
        gsize table_bytes =
            sizeof(KlWord) * tensor->extents[0].constant.i * tensor->extents[1].constant.i;

        if (tensor->table &&
            !(run->device[index] = kl_cl_table(cl, tensor->table, table_bytes, error)))
            return FALSE;
        *arg++ = (KlArg)KL_ARG(run->device[index]);
    }
    *arg++ = (KlArg)KL_ARG(self->slice);
    for (int i = 0; i < task->n_ops; i++) {
        if (task->ops[i].code == KL_OP_GLOBAL)
            *arg++ = (KlArg)KL_ARG(run->slots[task->ops[i].index]);
    }
    self->launch.items = kl_rect_size(self->slice);
    return kl_cl_run_args(cl, &self->launch, args, error) && kl_cl_finish(cl, error);
}

/* One size for each kernel, because PoCL compiles it again for every other. */
static KlSize fit_group(const Kernel *self)
{
    int limit = kl_cl_max_group(kl_device_cl(self->run->job->device), self->run->built,
                                self->launch.kernel);
    int items =
        CLAMP(MIN(limit, GROUP_LOCAL_WORDS / MAX(self->task->local_words, 1)), 1, GROUP_ITEMS);
    int width = MIN(items, GROUP_WIDTH);

    return (KlSize){ width, self->run->program->tensors[self->task->tensor].rank == 1
                                ? 1
                                : items / width };
}

/* About @elements of @area, after the slice @last: whole rows if they are few enough, and else a
 * piece of the next @unit.height rows. */
static KlRect next_slice(KlRect area, KlRect last, KlSize unit, double elements)
{
    gboolean row_done = kl_rect_right(last) == kl_rect_right(area);
    KlRect slice = { row_done ? area.x : kl_rect_right(last),
                     row_done ? kl_rect_bottom(last) : last.y };
    int rows_left = kl_rect_bottom(area) - slice.y;
    int columns_left = kl_rect_right(area) - slice.x;
    double whole_rows = floor(elements / area.width / unit.height) * unit.height;

    slice.height = (int)MIN(rows_left, row_done ? MAX(whole_rows, unit.height) : unit.height);
    slice.width = columns_left;
    if (slice.height > 0 && (!row_done || whole_rows == 0))
        slice.width = (int)MIN(columns_left,
                               MAX(floor(elements / slice.height / unit.width), 1) * unit.width);
    return slice;
}

gboolean kl_mfg_run_kernel(const KlMfgRun *run, int index, KlRect area, GError **error)
{
    const KlJob *job = run->job;
    const KlTask *task = &run->program->tasks[index];
    g_autofree char *name = kl_mfg_kernel_name(run->program, index);
    Kernel self = {
        run,
        task,
        kl_pass_estimate_cost(task, run->slots),
        .slice = { area.x, area.y, area.width, 0 },
        .native = find_native(job, index),
        .launch = { name, .built = run->built },
    };
    KlSlicer slicer = kl_slicer_start(job->device, kl_job_script_kind(job, task->name),
                                      kl_device_info(job->device)->is_gpu ? FIRST_SLICE_ON_GPU
                                                                          : FIRST_SLICE_ON_CPU);
    KlSize unit = self.launch.group =
        run->built ? fit_group(&self) : (KlSize){ GROUP_WIDTH * kl_parallel_threads(), 1 };

    while ((self.slice = next_slice(area, self.slice, unit, slicer.work / self.cost)).height > 0) {
        KlPiece piece = kl_piece_begin(job->watch, job->device, job->filter, task->name);
        gboolean ran = TRUE;

        if (run->built)
            ran = run_on_opencl(&self, error);
        else
            run_on_host(&self);

        double elapsed_ms = kl_piece_end(&piece);

        if (!ran || g_cancellable_set_error_if_cancelled(job->cancel, error))
            return FALSE;
        kl_slicer_note(&slicer, (double)kl_rect_pixels(self.slice) * self.cost, elapsed_ms);
    }
    return TRUE;
}

gboolean kl_mfg_run_setup(const KlMfgRun *run, const KlTask *task, GError **error)
{
    const KlJob *job = run->job;
    /* Without a loop, it is over too soon to be worth watching. */
    KlPiece piece =
        kl_piece_begin(task->has_loops ? job->watch : NULL, job->device, job->filter, task->name);

    interpret(run, task, (KlRect){ 0, 0, 1, 1 });
    kl_piece_end(&piece);
    return !g_cancellable_set_error_if_cancelled(job->cancel, error);
}
