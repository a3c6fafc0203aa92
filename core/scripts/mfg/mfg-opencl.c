/* A kernel may take a millisecond or an hour, so it runs in slices, of an estimated number of
 * operations. */
#include "compute/slicer.h"
#include "filter/piece.h"
#include "scripts/mfg/mfg-run.h"

/* Operations in a first slice: a slow device of the kind does them well within a second. */
#define FIRST_SLICE_ON_GPU 4e9
#define FIRST_SLICE_ON_CPU 5e7
#define MOST_TABLE_WORK 1e6

enum {
    GROUP_WIDTH = 64,
    GROUP_ITEMS = 256,
    /* PoCL keeps the local tensors of a whole group on one thread's stack. */
    GROUP_LOCAL_WORDS = 1 << 16,
    /* A segment starts by going through one window, so it should be some windows long. */
    MIN_SEGMENT = 128,
    WINDOWS_PER_SEGMENT = 4,
    BUFFER_ROW_WORDS = 1024,
};

typedef struct {
    const KlMfgRun *run;
    const KlMfgLaunch *shape;
    const KlTaskNeeds *needs;
    KlLaunch launch;
    KlRect slice;
    KlBuffer *ends; /* of a window's blocks */
} Kernel;

static gboolean find_memory(const Kernel *self, int index, cl_mem *memory, GError **error)
{
    const KlMfgStore *store = self->run->store;
    const KlMfgTensor *tensor = &store->program->tensors[index];

    *memory = store->memory[index];
    if (!*memory)
        *memory = kl_cl_table(kl_device_cl(store->device), store->host[index],
                              kl_part_bytes(tensor, kl_part_get(tensor, store->slots)), error);
    return *memory != NULL;
}

/* Returns the length of a segment. */
static int shape_window(Kernel *self)
{
    const KlSlideTask *slide = &self->shape->slide->slide;
    KlRect slice = slide->axis ? kl_rect_transposed(self->slice) : self->slice;
    int longest =
        MAX(MIN_SEGMENT, WINDOWS_PER_SEGMENT * kl_slide_run(slide, self->run->store->slots).length);
    int segment =
        kl_round_up(kl_ceil_div(slice.width, kl_ceil_div(slice.width, longest)), KL_WINDOW_LINES);

    self->launch.items = (KlSize){ kl_ceil_div(slice.width, segment) * self->launch.group.width,
                                   kl_ceil_div(slice.height, KL_WINDOW_LINES) };
    return segment;
}

static gboolean queue_slice(Kernel *self, GError **error)
{
    const KlMfgLaunch *shape = self->shape;
    const KlMfgStore *store = self->run->store;
    KlCl *cl = kl_device_cl(store->device);
    g_autofree cl_mem *memory = g_new0(cl_mem, shape->tensors->len + 1);
    g_autofree KlArg *args = g_new0(KlArg, shape->tensors->len + shape->slots->len + 6);
    KlArg *arg = args;
    KlRect interior =
        kl_schedule_find_interior(store->program, self->needs, store->slots, self->slice);

    self->launch.items =
        (KlSize){ self->slice.width, kl_ceil_div(self->slice.height, shape->item_rows) };

    int segment = shape->slide ? shape_window(self) : 0;

    for (guint i = 0; i < shape->tensors->len; i++) {
        if (!find_memory(self, g_array_index(shape->tensors, int, i), &memory[i], error))
            return FALSE;
        *arg++ = (KlArg)KL_ARG(memory[i]);
    }
    *arg++ = (KlArg)KL_ARG(self->slice);
    if (shape->task->interior.n_ops > 0)
        *arg++ = (KlArg)KL_ARG(interior);
    if (shape->slide)
        *arg++ = (KlArg)KL_ARG(segment);
    if (self->ends)
        *arg++ = (KlArg)KL_ARG(self->ends->memory);
    for (guint i = 0; !shape->slots_in_buffer && i < shape->slots->len; i++)
        *arg++ = (KlArg)KL_ARG(store->slots[g_array_index(shape->slots, KlOp, i).index]);
    if (shape->slots_in_buffer) {
        cl_mem *slots = &memory[shape->tensors->len];

        if (!(*slots =
                  kl_cl_table(cl, store->slots, store->program->n_slots * sizeof(KlWord), error)))
            return FALSE;
        *arg = (KlArg)KL_ARG(*slots);
    }
    return kl_cl_run_args(cl, &self->launch, args, error);
}

static int count_most_items(KlMfgRun *run, const KlMfgLaunch *shape)
{
    int limit = kl_cl_max_group(kl_device_cl(run->job->device), run->built, shape->name);
    int local_words =
        kl_code_array_words(shape->task->anywhere) +
        kl_code_array_words(shape->terms ? shape->terms->anywhere : shape->task->interior);

    return MAX(MIN(limit, GROUP_LOCAL_WORDS / MAX(local_words, 1)), 1);
}

/* A window's kernel is compiled for the size of its groups, which only that tells the limit of. */
gboolean kl_mfg_run_build(KlMfgRun *run, const KlMfgVariant *variant, GError **error)
{
    int most = KL_WINDOW_ITEMS;

    do {
        g_autofree char *options =
            most < KL_WINDOW_ITEMS ? g_strdup_printf("-DMOST_ITEMS=%d", most) : NULL;

        run->window_items = most;
        run->built = kl_cl_build(kl_device_cl(run->job->device), variant->opencl,
                                 options ? options : "", error);
        for (int i = 0; run->built && i < run->program->n_tasks; i++) {
            const KlMfgLaunch *shape = variant->launches[i];

            while (shape && shape->slide && most > count_most_items(run, shape))
                most /= 2;
        }
    } while (most < run->window_items);
    return run->built != NULL;
}

/* One size for each kernel, because PoCL compiles it again for every other. */
static KlSize fit_group(KlMfgRun *run, const KlMfgLaunch *shape)
{
    gboolean is_flat = run->program->tensors[shape->task->tensor].rank == 1;
    int most = count_most_items(run, shape);
    int items = MIN(most, GROUP_ITEMS);
    int width = is_flat ? items : MIN(items, GROUP_WIDTH);

    if (shape->slide)
        return (KlSize){ MIN(run->window_items, shape->window_items), 1 };
    return kl_job_group(run->job, (KlSize){ width, items / width }, is_flat, most);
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

static gboolean run_slices(Kernel *self, KlRect area, const KlProgress *progress, GError **error)
{
    const KlMfgRun *run = self->run;
    const KlJob *job = run->job;
    const KlMfgLaunch *shape = self->shape;
    const KlTask *tasks = run->program->tasks;
    double cost =
        run->costs[shape->task - tasks] +
        (shape->slide ? run->costs[shape->slide - tasks] + run->costs[shape->terms - tasks] : 0);
    KlSlicer slicer = kl_slicer_start(job->device, kl_job_script_kind(job, shape->name),
                                      kl_device_info(job->device)->is_gpu ? FIRST_SLICE_ON_GPU
                                                                          : FIRST_SLICE_ON_CPU);
    KlSize group = self->launch.group;
    KlSize unit = shape->slide ? (KlSize){ MIN_SEGMENT, KL_WINDOW_LINES }
                               : (KlSize){ group.width, group.height * shape->item_rows };
    double done = 0;

    self->slice = (KlRect){ area.x, area.y, area.width, 0 };
    while ((self->slice = next_slice(area, self->slice, unit, slicer.work / cost)).height > 0) {
        KlPiece piece = kl_piece_begin(job->watch, job->device, job->filter, shape->task->name);
        gboolean ran = queue_slice(self, error) && kl_device_finish(job->device, error);
        double elapsed_ms = kl_piece_end(&piece);
        double elements = (double)kl_rect_pixels(self->slice);

        done += elements;
        if (!ran || g_cancellable_set_error_if_cancelled(job->cancel, error) ||
            !kl_progress_update(progress, done / (double)kl_rect_pixels(area), error))
            return FALSE;
        kl_slicer_note(&slicer, elements * cost, elapsed_ms);
    }
    return TRUE;
}

/* A small table that the compiler has added is not waited for, and counts as part of its reader. */
static gboolean is_own_table(const KlMfgRun *run, int index)
{
    const KlTask *task = &run->program->tasks[index];
    const KlMfgTensor *tensor = &run->program->tensors[task->tensor];

    return tensor->rank == 1 && tensor->name != task->name &&
           !run->store->variant->launches[index]->slide &&
           kl_mfg_run_work(run, index) <= MOST_TABLE_WORK;
}

static void note_launch(const Kernel *self)
{
    KlLaunchFacts facts = { self->launch.group, self->shape->slide != NULL };

    for (guint i = 0; i < self->shape->tensors->len; i++)
        facts.moved_bytes +=
            kl_mfg_region_bytes(self->run, g_array_index(self->shape->tensors, int, i));
    kl_job_note_launch(self->run->job, self->shape->task->name, facts);
}

gboolean kl_mfg_run_on_opencl(KlMfgRun *run, int index, const KlProgress *progress, GError **error)
{
    const KlMfgLaunch *shape = run->store->variant->launches[index];
    KlRect area = run->regions->rects[shape->task->tensor];
    Kernel self = { run, shape, &run->regions->tasks[index], { shape->name, .built = run->built } };
    g_autoptr(KlBuffer) ends = NULL;

    if (shape->slide && shape->slide->slide.fold != KL_OP_ADD) {
        double words = kl_mfg_tensor_bytes(&run->program->tensors[shape->slide->tensor], area) /
                       sizeof(KlWord);
        KlRect rows = { 0, 0, BUFFER_ROW_WORDS, (int)ceil(words / BUFFER_ROW_WORDS) };

        if (!(self.ends = ends = kl_buffer_new(run->job->device, rows, KL_FORMAT_ALPHA8, error)))
            return FALSE;
    }
    self.launch.group = fit_group(run, shape);
    self.slice = area;
    if (is_own_table(run, index))
        return queue_slice(&self, error);
    note_launch(&self);
    return run_slices(&self, area, progress, error);
}
