/* Takes a program through its tasks, and gives each tensor memory for as long as it is needed. */
#include "base/error.h"
#include "base/memory.h"
#include "filters/hints.h"
#include "filters/mfg/mfg-filter.h"
#include "mfg/limits.h"

#include <glib/gi18n-lib.h>

enum {
    /* With a halo, the area is cut so that its image-sized tensors take about this on the host, and
     * stay near the caches; but no piece is less than some halos high. */
    HOST_PIECE_BYTES = 16 << 20,
    HALOS_PER_PIECE = 16,
    BUFFER_ROW_WORDS = 1024,
};

typedef struct {
    KlMfgRun run;
    KlRect area, window; /* of the result, and of the other image-sized tensors */
    KlBuffer **buffers;  /* of each tensor that has its own */
    void **fetched;      /* copies from OpenCL, for setup tasks */
    guint64 live_bytes;
} Run;

static KlRect rect_of_tensor(const Run *self, int index)
{
    const KlMfgTensor *tensor = &self->run.program->tensors[index];

    if (tensor->kind == KL_TENSOR_INPUT)
        return self->run.job->src->pixels.rect;
    if (tensor->image_sized)
        return tensor->kind == KL_TENSOR_RESULT ? self->area : self->window;
    return (KlRect){ 0, 0, kl_uniform_get(tensor->extents[0], self->run.slots).i,
                     kl_uniform_get(tensor->extents[1], self->run.slots).i };
}

static double bytes_of_tensor(const Run *self, int index)
{
    return (double)kl_rect_pixels(rect_of_tensor(self, index)) *
           self->run.program->tensors[index].words * sizeof(KlWord);
}

static void use_buffer(Run *self, int index, const KlBuffer *buffer)
{
    self->run.host[index] = (KlWord *)buffer->pixels.data;
    self->run.device[index] = buffer->memory;
}

static gboolean allocate(Run *self, int index, GError **error)
{
    KlDevice *device = self->run.job->device;
    const KlDeviceInfo *info = kl_device_info(device);
    const char *name = self->run.program->tensors[index].name;
    double bytes = bytes_of_tensor(self, index);
    KlRect size = rect_of_tensor(self, index);

    if ((double)self->live_bytes + bytes > (double)KL_MFG_MAX_TENSOR_BYTES)
        return kl_fail(
            error, KL_ERROR_PROGRAM,
            _("The tensor “%s” of %d × %d is too large: the limit is %d GiB for all that are "
              "needed at once"),
            name, size.width, size.height, (int)(KL_MFG_MAX_TENSOR_BYTES >> 30));
    self->live_bytes += (guint64)bytes;
    if (bytes > (double)info->limits.max_buffer_bytes ||
        self->live_bytes > info->limits.budget_bytes)
        return kl_fail(error, kl_device_cl(device) ? KL_ERROR_DEVICE : KL_ERROR_TOO_LARGE,
                       _("%s has too little memory for the tensor “%s” of %d × %d"), info->name,
                       name, size.width, size.height);

    int words = (int)(bytes / sizeof(KlWord));
    KlRect rows = { 0, 0, MIN(words, BUFFER_ROW_WORDS), kl_ceil_div(words, BUFFER_ROW_WORDS) };

    self->buffers[index] = kl_buffer_new(device, rows, KL_FORMAT_ALPHA8, error);
    if (self->buffers[index])
        use_buffer(self, index, self->buffers[index]);
    return self->buffers[index] != NULL;
}

static void release(Run *self, int index)
{
    if (self->buffers[index] && self->run.program->tensors[index].kind == KL_TENSOR_COMPUTED)
        self->live_bytes -= (guint64)bytes_of_tensor(self, index);
    g_clear_pointer(&self->buffers[index], kl_buffer_free);
    g_clear_pointer(&self->fetched[index], g_aligned_free);
}

/* Makes sure that the host has the tensor. */
static gboolean fetch(Run *self, int index, GError **error)
{
    gsize size_bytes = (gsize)bytes_of_tensor(self, index);

    if (self->run.host[index])
        return TRUE;
    self->run.host[index] = self->fetched[index] = kl_memory_new(size_bytes, error);
    return self->fetched[index] &&
           kl_cl_read_bytes(kl_device_cl(self->run.job->device), self->run.device[index], 0,
                            size_bytes, self->fetched[index], error);
}

static gboolean load_picture(Run *self, int index, GError **error)
{
    const KlMfgTensor *tensor = &self->run.program->tensors[index];
    const KlPixels *picture = kl_mfg_filter_picture(self->run.job->filter, tensor->file, error);

    if (!picture || !(self->buffers[index] =
                          kl_buffer_upload(self->run.job->device, picture, picture->rect, error)))
        return FALSE;
    self->run.device[index] = self->buffers[index]->memory;
    self->run.host[index] = (KlWord *)picture->data;
    self->run.slots[tensor->extents[0].slot].i = picture->rect.width;
    self->run.slots[tensor->extents[1].slot].i = picture->rect.height;
    return TRUE;
}

/* Those that no task computes. */
static gboolean gather_tensors(Run *self, GError **error)
{
    for (int i = 0; i < self->run.program->n_tensors; i++) {
        const KlMfgTensor *tensor = &self->run.program->tensors[i];

        if (tensor->kind == KL_TENSOR_INPUT || tensor->kind == KL_TENSOR_RESULT)
            use_buffer(self, i, i == 0 ? self->run.job->src : self->run.job->dst);
        else if (tensor->kind == KL_TENSOR_TABLE)
            self->run.host[i] = (KlWord *)tensor->table;
        else if (tensor->kind == KL_TENSOR_PICTURE && !load_picture(self, i, error))
            return FALSE;
    }
    return TRUE;
}

static void fill_slots(Run *self)
{
    const KlJob *job = self->run.job;
    const KlMfgProgram *program = self->run.program;
    KlWord *slots = self->run.slots;

    slots[KL_SLOT_WIDTH].i = job->input.width;
    slots[KL_SLOT_HEIGHT].i = job->input.height;
    slots[KL_SLOT_OPAQUE].i = kl_format_is_opaque(job->dst->pixels.format) ? -1 : 0;
    memcpy(&slots[KL_SLOT_INPUT_WINDOW], &job->src->pixels.rect, sizeof(KlRect));
    memcpy(&slots[KL_SLOT_TENSOR_WINDOW], &self->window, sizeof(KlRect));
    memcpy(&slots[KL_SLOT_RESULT_WINDOW], &job->dst->pixels.rect, sizeof(KlRect));
    for (int p = 0; p < program->n_params; p++) {
        const KlParam *param = &program->params[p];

        for (int i = 0; i < kl_param_count_values(param); i++) {
            double value =
                kl_script_value(job, p, param->type == KL_PARAM_COLOR ? kl_mfg_swap_channel(i) : i);

            slots[program->param_slots[p] + i] = kl_param_is_whole(param)
                                                     ? (KlWord){ .i = (gint32)value }
                                                     : (KlWord){ .f = (float)value };
        }
    }
}

static void print_value(const Run *self, const KlTask *task)
{
    KlWord value = kl_uniform_get(task->printed, self->run.slots);

    g_message("%s = %.*g", task->name, task->printed_type == KL_F32 ? 7 : 10,
              task->printed_type == KL_F32   ? value.f
              : task->printed_type == KL_U32 ? (double)(guint32)value.i
                                             : (double)value.i);
}

static gboolean run_task(Run *self, int index, GError **error)
{
    const KlTask *task = &self->run.program->tasks[index];

    if (task->kind == KL_TASK_PRINT) {
        print_value(self, task);
        return TRUE;
    }
    if (task->kind == KL_TASK_SETUP) {
        for (int i = 0; i < task->n_reads; i++) {
            if (!fetch(self, task->reads[i], error))
                return FALSE;
        }
        return kl_mfg_run_setup(&self->run, task, error);
    }
    if (self->run.program->tensors[task->tensor].kind == KL_TENSOR_COMPUTED &&
        !allocate(self, task->tensor, error))
        return FALSE;
    return kl_mfg_run_kernel(&self->run, index, rect_of_tensor(self, task->tensor), error);
}

/* The number of the tensor to show instead of the result; or 0, that of the input, for none. */
static int find_shown(const KlJob *job, const KlMfgProgram *program)
{
    int index = program->n_tensors - 1;

    while (index > 0 &&
           g_strcmp0(program->tensors[index].name, job->filter->source->shown_tensor) != 0)
        index--;
    return index;
}

static gboolean run_tasks(Run *self, GError **error)
{
    const KlMfgProgram *program = self->run.program;
    int shown = find_shown(self->run.job, program);

    for (int i = 0; i < program->n_tasks; i++) {
        if (shown && (self->run.host[shown] || self->run.device[shown]))
            break;
        if (!run_task(self, i, error))
            return FALSE;
        for (int t = 0; t < program->n_tensors; t++) {
            if (program->tensors[t].last_task == i && t != shown)
                release(self, t);
        }
    }
    return !shown ||
           (fetch(self, shown, error) &&
            kl_mfg_show_tensor(self->run.job, &program->tensors[shown], self->run.host[shown],
                               kl_rect_size(rect_of_tensor(self, shown)), error));
}

static gboolean run_once(KlMfgRun run, KlRect area, KlRect window, GError **error)
{
    g_autoptr(KlArena) arena = kl_arena_new();
    int count = run.program->n_tensors;

    run.slots = kl_arena_array(arena, KlWord, run.program->n_slots);
    run.host = kl_arena_array(arena, KlWord *, count);
    run.device = kl_arena_array(arena, cl_mem, count);

    Run self = { run, area, window, kl_arena_array(arena, KlBuffer *, count),
                 kl_arena_array(arena, void *, count) };

    fill_slots(&self);

    gboolean done = gather_tensors(&self, error) && run_tasks(&self, error);

    for (int i = 0; i < count; i++)
        release(&self, i);
    return done;
}

/* Whether the image-sized tensors over @window are too large for the device, or slow on it. */
static gboolean should_halve(const KlMfgRun *run, KlRect area, KlRect window, int halo)
{
    const KlDeviceLimits *limits = &kl_device_info(run->job->device)->limits;
    gsize total = 0;
    gsize largest = 0;

    for (int i = 0; i < run->program->n_tensors; i++) {
        const KlMfgTensor *tensor = &run->program->tensors[i];
        gsize bytes = kl_rect_pixels(window) * tensor->words * sizeof(KlWord);

        if (tensor->kind == KL_TENSOR_COMPUTED && tensor->image_sized) {
            total += bytes;
            largest = MAX(largest, bytes);
        }
    }
    if (largest > limits->max_buffer_bytes ||
        total > MIN(limits->budget_bytes / 2, KL_MFG_MAX_TENSOR_BYTES / 2))
        return area.height > 1;
    return !run->built && total > HOST_PIECE_BYTES &&
           area.height >= 2 * HALOS_PER_PIECE * MAX(halo, 1);
}

static gboolean run_area(const KlMfgRun *run, KlRect area, GError **error)
{
    const KlHalo *hint = ((const KlScript *)run->job->filter)->hints->halo;
    KlRect image = kl_rect_of(run->job->input);
    int halo = hint ? kl_halo_for_job(hint, run->job) : 0;
    KlRect window = hint ? kl_rect_intersect(kl_rect_grow(area, halo), image) : image;

    if (hint && should_halve(run, area, window, halo))
        return run_area(run, kl_rect_band(area, 0, 2), error) &&
               run_area(run, kl_rect_band(area, 1, 2), error);
    return run_once(*run, area, window, error);
}

gboolean kl_mfg_run(const KlJob *job, GError **error)
{
    int depth_bits = kl_format_depth(job->src->pixels.format);
    KlMfgRun run = { job, kl_mfg_filter_program(job->filter, depth_bits) };
    KlCl *cl = kl_device_cl(job->device);

    if (!run.program)
        return kl_fail(error, KL_ERROR_PROGRAM,
                       _("For 16-bit images, this filter is beyond the limits of MFG"));
    if (cl &&
        !(run.built = kl_cl_build(cl, kl_mfg_filter_opencl(job->filter, depth_bits), "", error)))
        return FALSE;
    return run_area(&run, job->area, error);
}
