#include "codecs/codec.h"
#include "scripts/hints.h"
#include "scripts/mfg/mfg-filter.h"

/* The compiler's operations run in vectors. */
#define OPERATIONS_PER_COST 3.0

/* If a pixel may read more, the compiler does not know where it comes from. */
#define MOST_TAPS 1024

void kl_mfg_job_values(const KlJob *job, KlValue values[KL_MAX_PARAMS])
{
    for (int p = 0; p < job->filter->n_params; p++) {
        for (int i = 0; i < kl_param_count_values(&job->filter->params[p]); i++)
            values[p].numbers[i] = kl_script_value(job, p, i);
    }
}

/* A buffer cannot be empty, so a filter that reads nothing is given one pixel. */
static KlRect find_region(const KlMfgFilter *self, const KlJob *job, const KlValue *values)
{
    if (self->shown)
        return kl_rect_of(job->input);

    KlRect rect =
        kl_mfg_find_input_rect(self->program, job->input, values, job->area, kl_mfg_job_halo(job));

    return rect.width > 0 ? rect : (KlRect){ job->area.x, job->area.y, 1, 1 };
}

/* It takes each tensor of two dimensions to be as large as the image. */
static double estimate_cost(const KlMfgProgram *program, KlSize image, const KlValue *values)
{
    g_autofree KlWord *slots = g_new0(KlWord, program->n_slots);
    double operations = 0;

    kl_program_fill_slots(program, image, values, slots);
    for (const KlTask *task = program->tasks; task < program->tasks + program->n_tasks; task++) {
        if (kl_task_fills_tensor(task) && program->tensors[task->tensor].rank == 2)
            operations += kl_task_estimate_cost(task, slots);
    }
    return operations / OPERATIONS_PER_COST;
}

static void clear_picture(void *value)
{
    kl_data_unref(((KlValue *)value)->data);
}

/* One whose header is wrong gets a size all the same, and fails when it is decoded. */
static const GArray *find_pictures(KlMfgFilter *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    if (self->pictures)
        return self->pictures;
    self->pictures = g_array_new(FALSE, FALSE, sizeof(KlValue));
    g_array_set_clear_func(self->pictures, clear_picture);
    for (int t = 0; t < self->program->n_tensors; t++) {
        const char *name = self->program->tensors[t].file;

        if (!name)
            continue;

        GBytes *file = kl_filter_source_fetch(self->script.source, name, NULL);
        KlRect rect = kl_image_measure(file).rect;
        KlValue value = { { MAX(rect.width, 1), MAX(rect.height, 1) }, kl_data_new(file, name) };

        g_array_append_val(self->pictures, value);
    }
    return self->pictures;
}

static guint32 find_chosen_layers(const KlMfgProgram *program, const KlValue *values)
{
    guint32 chosen = 0;

    for (int p = 0; p < program->n_params; p++)
        chosen |= (guint32)(values[p].data != NULL) << p;
    return chosen;
}

/* Whether it has any tensor but the result, or a loop outside that. */
static gboolean has_shared_work(const KlMfgProgram *program)
{
    for (const KlTask *task = program->tasks; task < program->tasks + program->n_tasks; task++) {
        if (task != kl_program_find_task(program, program->goal) &&
            (task->kind != KL_TASK_SETUP || kl_code_has(task->body, KL_OP_LOOP)))
            return TRUE;
    }
    return FALSE;
}

/* The middle of what one pixel reads; of a far larger image, unless a length would then be wrong.
 */
KlPoint kl_mfg_origin(const KlJob *job, KlPoint shown)
{
    const KlMfgFilter *self = (const KlMfgFilter *)job->filter;
    int zoom = MAX(KL_MFG_PROBED_SIDE / MAX(job->input.width, job->input.height), 1);
    KlValue values[KL_MAX_PARAMS];

    for (int p = 0; p < job->filter->n_params; p++)
        zoom = job->filter->params[p].unit == KL_UNIT_PIXELS ? 1 : zoom;
    kl_mfg_job_values(job, values);

    KlSize size = { job->input.width * zoom, job->input.height * zoom };
    KlRect pixel = { (int)CLAMP(shown.x * size.width, 0, size.width - 1),
                     (int)CLAMP(shown.y * size.height, 0, size.height - 1), 1, 1 };
    KlRect read = kl_mfg_find_input_rect(self->program, size, values, pixel, -1);

    if (read.width == 0 || kl_rect_pixels(read) > MOST_TAPS)
        return shown;
    return (KlPoint){ shown.x + (read.x + (read.width - 1) / 2.0 - pixel.x) / size.width,
                      shown.y + (read.y + (read.height - 1) / 2.0 - pixel.y) / size.height };
}

void kl_mfg_plan(const KlJob *job, KlFilterPlan *plan)
{
    KlMfgFilter *self = (KlMfgFilter *)job->filter;
    KlValue values[KL_MAX_PARAMS];

    plan->format = self->facts.keeps_alpha ? job->format : kl_format_with_alpha(job->format);
    plan->reads_all = self->facts.reads_all;
    plan->cuts_freely = plan->reads_all && !self->shown && !has_shared_work(self->program);
    plan->effect = job->filter->origin ? KL_EFFECT_WARPS : KL_EFFECT_REPAINTS;
    plan->averages = self->script.hints->averages;
    plan->pacing = KL_PACING_UNSURE;
    plan->coarsest_draft = self->facts.scales ? KL_SCRIPT_DRAFT : 0;
    if (self->is_formula) {
        plan->formula = self->program;
        return;
    }
    kl_mfg_job_values(job, values);
    if (job->area.width > 0)
        plan->region = find_region(self, job, values);
    if (job->device) {
        const GArray *pictures = find_pictures(self);

        plan->pictures = (const KlValue *)(void *)pictures->data;
        plan->n_pictures = (int)pictures->len;
        plan->layers = find_chosen_layers(self->program, job->values);
        plan->cost =
            estimate_cost(kl_mfg_job_variant(job, plan->format)->program, job->input, values);
    }
}
