#include "render/graph.h"

#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "compute/slicer.h"
#include "image/image.h"

#include <glib/gi18n-lib.h>
#include <math.h>

enum {
    HALOS_PER_CORE = 16,
    FIRST_BAND_PIXELS = 2 << 20,
    HALOS_PER_BAND = 3,
};

/* A model is taken to last as long as this many other stages. */
#define STAGES_PER_MODEL 50

static void append_stage(KlChain *self, const KlStep *step, KlSize output, KlFormat format)
{
    KlStage stage = { *step, self->output, output, format };

    g_array_append_val(self->stages, stage);
    self->output = output;
}

void kl_chain_append_scale(KlChain *self, KlSize size, KlFormat format)
{
    KlStep step = kl_step_new(&kl_filter_scale);

    append_stage(self, &step, size, format);
}

static gboolean append_step(KlChain *self, KlStep step, double scale, GError **error)
{
    const KlFilter *filter = step.filter;

    for (int i = 0; i < filter->n_params; i++) {
        if (filter->params[i].unit == KL_UNIT_PIXELS)
            *kl_step_value(&step, i) *= scale;
    }

    KlSize size =
        filter->output_size ? filter->output_size(filter, step.values, self->output) : self->output;

    if (!kl_image_check_size(size.width, size.height, error))
        return FALSE;
    if (step.opacity < 1 && !kl_size_equal(size, self->output))
        return kl_fail(error, KL_ERROR_USAGE,
                       _("A filter that changes the size of the image cannot have an opacity"));
    if (step.opacity == 0)
        return TRUE;
    if (filter->adds_alpha)
        self->format = kl_format_for(kl_format_depth(self->format), FALSE);
    append_stage(self, &step, size, self->format);
    return TRUE;
}

KlChain *kl_chain_new(const KlRecipe *recipe, const KlPixels *source, double scale, GError **error)
{
    g_autoptr(KlChain) self = g_new0(KlChain, 1);

    self->source = self->output = kl_rect_size(source->rect);
    self->format = source->format;
    self->scale = scale;
    self->stages = g_array_new(FALSE, FALSE, sizeof(KlStage));
    if (scale < 1) {
        KlSize draft = { (int)ceil(self->source.width * scale),
                         (int)ceil(self->source.height * scale) };

        kl_chain_append_scale(self, draft, self->format);
    }
    for (guint i = 0; i < recipe->len; i++) {
        const KlStep *step = kl_recipe_step(recipe, i);

        if (step->enabled && !append_step(self, *step, scale, error)) {
            kl_file_prefix_error(error, step->filter->id);
            return NULL;
        }
    }
    return g_steal_pointer(&self);
}

KlChain *kl_chain_new_overview(const KlChain *whole, guint index, KlFormat source_format)
{
    const KlStage *stage = kl_chain_stage(whole, index);
    KlChain *self = g_memdup2(whole, sizeof *whole);
    KlSize size = kl_stage_overview_size(stage);
    KlStep resize = kl_step_new(&kl_filter_resize);

    self->stages = g_array_copy(whole->stages);
    g_array_set_size(self->stages, index);
    self->output = stage->input;
    self->format = index > 0 ? kl_chain_stage(whole, index - 1)->format : source_format;
    if (!kl_size_equal(size, stage->input))
        append_stage(self, &resize, size, self->format);
    return self;
}

void kl_chain_free(KlChain *self)
{
    g_array_unref(self->stages);
    g_free(self);
}

static KlRect grow_to_grid(KlRect rect, int grid)
{
    int x = rect.x / grid * grid;
    int y = rect.y / grid * grid;

    return (KlRect){ x, y, kl_round_up(kl_rect_right(rect), grid) - x,
                     kl_round_up(kl_rect_bottom(rect), grid) - y };
}

KlRect kl_chain_plan(KlChain *self, KlRect area, int grid)
{
    for (guint i = self->stages->len; i-- > 0;) {
        KlStage *stage = kl_chain_stage(self, i);

        stage->area = area;
        area = kl_rect_intersect(grow_to_grid(kl_stage_input_rect(stage), grid),
                                 kl_rect_of(stage->input));
    }
    return area;
}

double kl_chain_progress_at(const KlChain *self, guint index)
{
    double before = 0;
    double total = 0;

    for (guint i = 0; i < self->stages->len; i++) {
        double weight = kl_chain_stage(self, i)->step.filter->work ? STAGES_PER_MODEL : 1;

        before += i < index ? weight : 0;
        total += weight;
    }
    return before / total;
}

const KlFilter *kl_chain_whole_image_filter(const KlChain *self)
{
    for (guint i = 0; i < self->stages->len; i++) {
        if (kl_chain_stage(self, i)->step.filter->reads_all)
            return kl_chain_stage(self, i)->step.filter;
    }
    return NULL;
}

gboolean kl_stage_equal(const KlStage *a, const KlStage *b)
{
    return kl_step_equal(&a->step, &b->step) && kl_size_equal(a->output, b->output) &&
           a->format == b->format;
}

static KlJob job_for(const KlStage *self)
{
    return (KlJob){
        .filter = self->step.filter,
        .values = self->step.values,
        .input = self->input,
        .output = self->output,
        .area = self->area,
        .watch = self->watch ? &self->watch->kernels : NULL,
        .colours = self->colours,
        .overview = self->overview,
        .began_gray = self->began_gray,
        .memo = self->memo,
        .interpreted = self->interpreted,
    };
}

KlRect kl_stage_input_rect(const KlStage *self)
{
    KlJob job = job_for(self);
    KlRect rect = job.filter->input_rect ? job.filter->input_rect(&job) : self->area;

    /* Fading also reads the pixels under the area, which a flip, for one, does not. */
    if (self->step.opacity < 1)
        rect = kl_rect_union(rect, self->area);
    return kl_rect_intersect(rect, kl_rect_of(self->input));
}

KlSize kl_stage_overview_size(const KlStage *self)
{
    KlJob job = job_for(self);

    return job.filter->overview_size ? job.filter->overview_size(&job) : (KlSize){ 0 };
}

double kl_stage_work(const KlStage *self, KlDevice *device)
{
    KlJob job = job_for(self);

    job.device = device;
    return job.filter->work(&job);
}

gint64 kl_stage_pixels(const KlStage *self)
{
    return MAX(kl_rect_pixels(self->area), kl_rect_pixels(kl_stage_input_rect(self)));
}

/* Each core works through the rows around its share of a band again. A built-in filter on the
 * processor can be cancelled at any row, so its bands can be tall enough for that to cost little.
 */
static int least_band_rows(const KlStage *self, const KlDevice *device)
{
    const KlFilter *filter = self->step.filter;
    KlJob job = job_for(self);

    if (kl_device_cl(device) || filter->source || filter->category != KL_CATEGORY_BLUR ||
        !filter->input_rect)
        return 1;
    return MAX(1,
               (job.area.y - filter->input_rect(&job).y) * HALOS_PER_CORE * kl_parallel_threads());
}

/* The kernels of a script or a model are sliced by themselves. */
static gboolean has_timed_bands(const KlStage *self, const KlDevice *device)
{
    return kl_device_cl(device) && !self->step.filter->run;
}

static KlSlicer slicer_for(const KlStage *self, KlDevice *device)
{
    return kl_slicer_start(device, kl_hash_mix(g_str_hash(self->step.filter->id), self->format),
                           FIRST_BAND_PIXELS);
}

/* What a band reads however thin it is: its halo. */
static double pixels_for_one_row(const KlStage *self)
{
    KlStage row = *self;

    row.area.y += self->area.height / 2;
    row.area.height = 1;
    return (double)kl_stage_pixels(&row);
}

int kl_stage_band_rows(const KlStage *self, KlDevice *device)
{
    double pixels = (double)kl_device_info(device)->limits.launch_pixels;

    if (self->step.filter->reads_all ||
        (self->step.filter->run && (double)MAX(kl_rect_pixels(kl_rect_of(self->input)),
                                               kl_rect_pixels(self->area)) <= pixels))
        return self->area.height;
    /* A band that is mostly halo is hardly quicker for being thinner, and there are more of them.
     */
    if (has_timed_bands(self, device))
        pixels = MIN(pixels,
                     MAX(slicer_for(self, device).work, HALOS_PER_BAND * pixels_for_one_row(self)));

    double bands = ceil((double)kl_stage_pixels(self) / pixels);
    int most = self->area.height / least_band_rows(self, device);

    return kl_ceil_div(self->area.height, (int)CLAMP(most, 1, bands));
}

static void announce(const KlWatch *watch, const KlFilter *filter)
{
    if (watch && watch->stage)
        watch->stage(filter, watch->kernels.data);
}

static gboolean run_band(const KlStage *self, const KlJob *job, GError **error)
{
    double start_ms = kl_device_now_ms(job->device);
    KlJob fade = *job;

    fade.filter = &kl_filter_fade;
    fade.values = &self->step.opacity;
    if (!kl_filter_run(job, error) || (self->step.opacity < 1 && !kl_filter_run(&fade, error)) ||
        !kl_device_finish(job->device, error))
        return FALSE;
    if (has_timed_bands(self, job->device)) {
        KlSlicer slicer = slicer_for(self, job->device);

        kl_slicer_note(&slicer,
                       (double)kl_stage_pixels(self) * job->area.height / self->area.height,
                       kl_device_now_ms(job->device) - start_ms);
    }
    return TRUE;
}

gboolean kl_stage_run(const KlStage *self, const KlBuffer *src, const KlBuffer *dst,
                      const KlProgress *progress, GError **error)
{
    double height = self->area.height;
    KlJob job = job_for(self);

    job.device = dst->device;
    job.src = src;
    job.dst = dst;
    job.cancel = progress ? progress->cancel : NULL;
    announce(self->watch, job.filter);
    for (int done = 0; done < self->area.height; done += job.area.height) {
        job.area.y = self->area.y + done;
        job.area.height = MIN(kl_stage_band_rows(self, job.device), self->area.height - done);

        KlProgress band =
            kl_progress_part(progress, done / height, (done + job.area.height) / height);

        job.progress = &band;
        if (!run_band(self, &job, error) || !kl_progress_update(&band, 1, error))
            return FALSE;
    }
    announce(self->watch, NULL);
    return TRUE;
}
