#include "base/error.h"
#include "base/memory.h"
#include "mfg/limits.h"
#include "scripts/mfg/mfg-run.h"

#include <glib/gi18n-lib.h>

enum {
    BUFFER_ROW_WORDS = 1024,
    /* A tensor that is not needed has one element, in case a read of it is made and thrown away. */
    NO_ELEMENT_BYTES = 4 * KL_MFG_MAX_TUPLE,
};

#define MEMO_KEY "mfg"

static void make_empty(KlMfgStore *self, int tensor)
{
    static const KlWord nothing[NO_ELEMENT_BYTES / sizeof(KlWord)];

    self->host[tensor] = (guint8 *)nothing;
    self->memory[tensor] = NULL;
    kl_part_set(&self->program->tensors[tensor], self->slots,
                kl_part_whole((KlRect){ 0, 0, 1, 1 }));
}

static void use_buffer(KlMfgStore *self, int tensor, const KlBuffer *buffer, KlTensorPart part)
{
    self->host[tensor] = buffer->pixels.data;
    self->memory[tensor] = buffer->memory;
    kl_part_set(&self->program->tensors[tensor], self->slots, part);
}

double kl_mfg_tensor_bytes(const KlMfgTensor *tensor, KlRect rect)
{
    return (double)kl_rect_pixels(rect) * tensor->n_words * tensor->word_bytes;
}

void kl_mfg_store_release(KlMfgStore *self, int index)
{
    int tensor = self->program->tasks[index].tensor;

    self->at_hand[index] = (KlRect){ 0 };
    if (self->program->tensors[tensor].kind != KL_TENSOR_COMPUTED)
        return;
    if (self->buffers[tensor])
        self->live_bytes -= kl_pixels_size_bytes(&self->buffers[tensor]->pixels);
    g_clear_pointer(&self->buffers[tensor], kl_buffer_free);
    g_clear_pointer(&self->fetched[tensor], g_aligned_free);
    make_empty(self, tensor);
}

gboolean kl_mfg_store_allocate(KlMfgStore *self, int index, KlRect rect, gboolean on_host,
                               GError **error)
{
    const KlDeviceInfo *info = kl_device_info(self->device);
    const KlTask *task = &self->program->tasks[index];
    const KlMfgTensor *tensor = &self->program->tensors[task->tensor];
    double bytes = kl_mfg_tensor_bytes(tensor, rect);

    kl_mfg_store_release(self, index);
    /* An element's number must fit an int, even with narrow words and padded rows. */
    if ((double)self->live_bytes + bytes > (double)KL_MFG_MAX_TENSOR_BYTES ||
        bytes / tensor->word_bytes > (double)KL_MFG_MAX_TENSOR_BYTES / sizeof(KlWord))
        return kl_fail(
            error, KL_ERROR_PROGRAM,
            _("The tensor “%s” of %d × %d is too large: the limit is %d GiB for all that are "
              "needed at once"),
            task->name, rect.width, rect.height, (int)(KL_MFG_MAX_TENSOR_BYTES >> 30));
    if (bytes > (double)info->limits.max_buffer_bytes ||
        (double)self->live_bytes + bytes > (double)info->limits.budget_bytes)
        return kl_fail(error, kl_device_cl(self->device) ? KL_ERROR_DEVICE : KL_ERROR_TOO_LARGE,
                       _("%s has too little memory for the tensor “%s” of %d × %d"), info->name,
                       task->name, rect.width, rect.height);

    KlTensorPart part = kl_schedule_whole_part(tensor, rect);

    if (on_host && kl_device_cl(self->device)) {
        self->host[task->tensor] = self->fetched[task->tensor] =
            kl_scratch_new(kl_part_bytes(tensor, part));
        kl_part_set(tensor, self->slots, part);
        return TRUE;
    }

    gsize words = (kl_part_bytes(tensor, part) + sizeof(KlWord) - 1) / sizeof(KlWord);
    KlRect rows = { 0, 0, (int)MIN(words, BUFFER_ROW_WORDS),
                    (int)((words - 1) / BUFFER_ROW_WORDS + 1) };
    KlBuffer *buffer = kl_buffer_new(self->device, rows, KL_FORMAT_ALPHA8, error);

    if (!buffer)
        return FALSE;
    self->buffers[task->tensor] = buffer;
    self->live_bytes += kl_pixels_size_bytes(&buffer->pixels);
    use_buffer(self, task->tensor, buffer, part);
    return TRUE;
}

gboolean kl_mfg_store_fetch(KlMfgStore *self, int tensor, GError **error)
{
    const KlMfgTensor *layout = &self->program->tensors[tensor];
    gsize size_bytes = kl_part_bytes(layout, kl_part_get(layout, self->slots));

    if (self->host[tensor])
        return TRUE;
    self->host[tensor] = self->fetched[tensor] = kl_memory_new(size_bytes, error);
    return self->fetched[tensor] &&
           kl_cl_read_bytes(kl_device_cl(self->device), self->memory[tensor], 0, size_bytes,
                            self->fetched[tensor], error);
}

static void use_picture(KlMfgStore *self, int index, const KlBuffer *picture)
{
    const KlMfgTensor *tensor = &self->program->tensors[index];

    g_clear_pointer(&self->fetched[index], g_aligned_free);
    use_buffer(self, index, picture, kl_part_whole(picture->pixels.rect));
    self->slots[tensor->extents[0].slot].i = picture->pixels.rect.width;
    self->slots[tensor->extents[1].slot].i = picture->pixels.rect.height;
}

/* The job has the files' pictures first, and then the chosen layers in the order of the parameters.
 * A layer that is not chosen stays empty, and so reads as zeros. */
static void use_further_inputs(KlMfgStore *self, const KlJob *job)
{
    const KlMfgTensor *tensors = self->program->tensors;
    const KlBuffer *const *next = job->others;

    for (int t = 0; t < self->program->n_tensors; t++) {
        if (tensors[t].file)
            use_picture(self, t, *next++);
    }
    for (int p = 0; p < self->program->n_params; p++) {
        for (int t = 0; job->values[p].data && t < self->program->n_tensors; t++) {
            if (tensors[t].layer && tensors[t].param == p)
                use_picture(self, t, *next++);
        }
    }
}

static KlKey key_of_inputs(const KlJob *job)
{
    KlKey key = kl_key_mix(0, job->src->serial);

    for (int p = 0; p < job->filter->n_params; p++)
        key = kl_key_mix(key, job->values[p].data ? job->values[p].data->key : 0);
    return key;
}

static void free_store(void *data)
{
    KlMfgStore *self = data;

    for (int t = 0; t < self->program->n_tensors; t++) {
        g_clear_pointer(&self->buffers[t], kl_buffer_free);
        g_aligned_free(self->fetched[t]);
    }
    g_ptr_array_unref(self->arena);
    kl_filter_unref(self->filter);
    g_free(self);
}

static KlMfgStore *new_store(const KlJob *job, KlMfgVariant *variant)
{
    const KlMfgProgram *program = variant->program;
    KlMfgStore *self = g_new0(KlMfgStore, 1);
    KlArena *arena = kl_arena_new();

    *self = (KlMfgStore){
        kl_filter_ref(job->filter),
        variant,
        program,
        job->device,
        key_of_inputs(job),
        .arena = arena,
        .slots = kl_arena_array(arena, KlWord, program->n_slots),
        .setups_done = kl_arena_array(arena, gboolean, program->n_tasks),
        .at_hand = kl_arena_array(arena, KlRect, program->n_tasks),
        .host = kl_arena_array(arena, guint8 *, program->n_tensors),
        .memory = kl_arena_array(arena, cl_mem, program->n_tensors),
        .buffers = kl_arena_array(arena, KlBuffer *, program->n_tensors),
        .fetched = kl_arena_array(arena, void *, program->n_tensors),
    };
    for (int t = 0; t < program->n_tensors; t++) {
        const KlMfgTensor *tensor = &program->tensors[t];

        make_empty(self, t);
        if (tensor->table) {
            self->host[t] = (guint8 *)tensor->table;
            kl_part_set(tensor, self->slots,
                        kl_part_whole((KlRect){ 0, 0, tensor->extents[0].constant.i,
                                                tensor->extents[1].constant.i }));
        }
    }
    return self;
}

/* Forgets all that depends on a parameter whose value is not as in the slots @before. */
static void forget_changed(KlMfgStore *self, const KlWord *before)
{
    const KlMfgProgram *program = self->program;
    guint32 changed = 0;

    for (int p = 0; p < program->n_params; p++) {
        int slot = program->param_slots[p];

        if (memcmp(before + slot, self->slots + slot,
                   kl_param_count_values(&program->params[p]) * sizeof *before) != 0)
            changed |= 1U << p;
    }
    self->dragged = changed ? changed : self->dragged;
    for (int i = 0; i < program->n_tasks; i++) {
        gboolean outdated = (self->variant->dependencies[i] & changed) != 0;

        if (outdated && kl_task_fills_tensor(&program->tasks[i]))
            kl_mfg_store_release(self, i);
        self->setups_done[i] &= !outdated && program->tasks[i].kind == KL_TASK_SETUP;
    }
}

static KlMfgStore *take_from_memo(const KlJob *job, const KlMfgVariant *variant)
{
    KlMfgStore *kept = job->memo ? g_datalist_remove_no_notify(job->memo, MEMO_KEY) : NULL;

    if (kept && (kept->variant != variant || kept->inputs != key_of_inputs(job)))
        g_clear_pointer(&kept, free_store);
    return kept;
}

KlMfgStore *kl_mfg_store_open(const KlJob *job, KlMfgVariant *variant)
{
    KlMfgStore *kept = take_from_memo(job, variant);
    KlMfgStore *self = kept ? kept : new_store(job, variant);
    KlValue values[KL_MAX_PARAMS];
    g_autofree KlWord *before = g_memdup2(self->slots, self->program->n_slots * sizeof(KlWord));

    kl_mfg_job_values(job, values);
    kl_program_fill_slots(self->program, job->input, values, self->slots);
    if (kept)
        forget_changed(self, before);
    g_clear_pointer(&self->fetched[0], g_aligned_free);
    use_buffer(self, 0, job->src, kl_part_whole(job->src->pixels.rect));
    use_further_inputs(self, job);
    if (self->program->tensors[self->program->goal].kind == KL_TENSOR_RESULT)
        use_buffer(self, self->program->goal, job->dst, kl_part_whole(job->dst->pixels.rect));
    return self;
}

void kl_mfg_store_close(KlMfgStore *self, const KlJob *job, gboolean lasts)
{
    if (lasts && job->memo)
        g_datalist_set_data_full(job->memo, MEMO_KEY, self, free_store);
    else
        free_store(self);
}
