#include "pipeline/pipeline.h"

#include "base/clock.h"
#include "base/error.h"
#include "filters/orient.h"
#include "pipeline/cache.h"
#include "pipeline/overviews.h"
#include "pipeline/pace.h"

#include <glib/gi18n-lib.h>

/* What a frame may take and still be on a 60 Hz display in time. */
#define FRAME_BUDGET_MS 10.0

enum {
    CACHE_GRID = 64,
    FRAMES_PER_DRAG = 5,
    /* Each tile repeats the work of a filter that needs the whole image. */
    MAX_WHOLE_IMAGE_TILES = 16,
    /* On the host, the results between the stages may take this, and a quarter of the image. */
    BETWEEN_STAGES_BYTES = 96 << 20,
};

struct KlPipeline {
    KlDevice *device;
    KlImage *source;
    KlBuffer *resident; /* all of the source, once uploaded */
    KlCache *exact_cache, *draft_cache;
    KlOverviews *overviews;
    KlPace *pace;
    gboolean baked; /* the first view makes the table, so an export does not pay for it */
    KlColourTable *colours;
    const KlWatch *watch;
};

/* What the steps of one render share. */
typedef struct {
    KlPipeline *pipeline;
    KlChain *chain;
    const KlPixels *out;
    KlCost cost;
    const KlBuffer *target; /* if the result is to stay on the device, in this */
} Render;

static gboolean run_tiles(Render *render, KlRect area, const KlProgress *progress, GError **error);

KlPipeline *kl_pipeline_new(KlDevice *device, KlImage *source)
{
    KlPipeline *self = g_new0(KlPipeline, 1);

    self->device = device;
    self->source = kl_image_ref(source);
    self->exact_cache = kl_cache_new();
    self->draft_cache = kl_cache_new();
    self->overviews = kl_overviews_new();
    self->pace = kl_pace_new(kl_device_info(device)->is_gpu);
    return self;
}

void kl_pipeline_free(KlPipeline *self)
{
    kl_cache_free(self->exact_cache);
    kl_cache_free(self->draft_cache);
    kl_overviews_free(self->overviews);
    g_clear_pointer(&self->resident, kl_buffer_free);
    g_clear_pointer(&self->colours, kl_colour_table_free);
    kl_pace_free(self->pace);
    kl_image_unref(self->source);
    g_free(self);
}

void kl_pipeline_set_watch(KlPipeline *self, const KlWatch *watch)
{
    self->watch = watch;
}

gboolean kl_recipe_check_backend(const KlRecipe *recipe, KlBackend backend, GError **error)
{
    const KlFilter *filter = kl_recipe_opencl_filter(recipe);

    if (!filter || backend.kind == KL_BACKEND_AUTO || backend.kind == KL_BACKEND_OPENCL)
        return TRUE;

    g_autofree char *name = g_filename_display_name(filter->id);
    g_autofree char *backend_name = kl_backend_name(backend);

    return kl_fail(error, KL_ERROR_DEVICE, _("%s needs OpenCL, so the %s backend cannot run it"),
                   name, backend_name);
}

static KlChain *exact_chain(const KlPipeline *self, const KlRecipe *recipe, GError **error)
{
    if (!kl_recipe_check_backend(recipe, kl_device_info(self->device)->backend, error))
        return NULL;
    return kl_chain_new(recipe, &self->source->pixels, 1, error);
}

static gboolean source_can_stay(const KlPipeline *self)
{
    const KlDeviceLimits *limits = &kl_device_info(self->device)->limits;

    return !kl_device_cl(self->device) ||
           kl_pixels_size_bytes(&self->source->pixels) <=
               MIN(limits->max_buffer_bytes, limits->budget_bytes / 2);
}

/* Whether the device can hold the buffers of a planned chain that needs @input of the source. */
static gboolean fits(const KlPipeline *self, const KlChain *chain, KlRect input)
{
    const KlDeviceLimits *limits = &kl_device_info(self->device)->limits;
    gboolean on_host = !kl_device_cl(self->device); /* where the source and result are borrowed */
    KlRect uploaded = source_can_stay(self) ? self->source->pixels.rect : input;
    gsize total = on_host ? 0 : kl_rect_pixels(uploaded) * kl_format_pixel_bytes(chain->format);
    gsize largest = total;

    for (guint i = 0; i + on_host < chain->stages->len; i++) {
        const KlStage *stage = kl_chain_stage(chain, i);
        gsize bytes = kl_rect_pixels(stage->area) * kl_format_pixel_bytes(stage->format);

        largest = MAX(largest, bytes);
        total += bytes;
    }
    return largest <= limits->max_buffer_bytes && total <= limits->budget_bytes;
}

/* A buffer with @rect of the source. If it is only for this once, it is also put in @owned. */
static const KlBuffer *upload(Render *render, KlRect rect, KlBuffer **owned, GError **error)
{
    KlPipeline *self = render->pipeline;
    const KlPixels *source = &self->source->pixels;
    double start_ms = kl_now_ms();

    if (self->resident)
        return self->resident;
    if (source_can_stay(self))
        self->resident = kl_buffer_upload(self->device, source, source->rect, error);
    else
        *owned = kl_buffer_upload(self->device, source, rect, error);
    if (kl_device_cl(self->device))
        render->cost.upload_ms += kl_now_ms() - start_ms;
    return self->resident ? self->resident : *owned;
}

static gboolean download(Render *render, const KlBuffer *result, GError **error)
{
    double start_ms = kl_now_ms();

    if (!kl_buffer_download(result, render->out, error))
        return FALSE;
    if (kl_device_cl(render->pipeline->device))
        render->cost.download_ms += kl_now_ms() - start_ms;
    return TRUE;
}

static gboolean copy_source(Render *render, GError **error)
{
    g_autoptr(KlBuffer) owned = NULL;
    const KlBuffer *source = upload(render, render->out->rect, &owned, error);

    return source && kl_buffer_copy(render->target, source, error);
}

/* The stages before stage @index run once more, on all of the image, in tiles if they must. */
static const KlOverview *overview_for(Render *render, guint index, GCancellable *cancel,
                                      GError **error)
{
    KlPipeline *self = render->pipeline;
    g_autoptr(KlChain) chain =
        kl_chain_new_overview(render->chain, index, self->source->pixels.format);
    const KlOverview *known = kl_overviews_find(self->overviews, chain);

    if (known)
        return known;

    KlPixels out = { NULL, kl_rect_of(chain->output), chain->format };
    g_autoptr(KlBuffer) target = kl_buffer_new(self->device, out.rect, out.format, error);
    Render inner = { self, chain, &out, render->cost, target };

    if (!target ||
        !(chain->stages->len > 0 ? run_tiles(&inner, out.rect, &(KlProgress){ cancel }, error)
                                 : copy_source(&inner, error)))
        return NULL;
    render->cost = inner.cost;
    return kl_overviews_add(self->overviews, g_steal_pointer(&chain), g_steal_pointer(&target));
}

static KlBuffer *output_for(const Render *render, guint index, GError **error)
{
    const KlStage *stage = kl_chain_stage(render->chain, index);
    KlDevice *device = render->pipeline->device;

    if (index + 1 < render->chain->stages->len)
        return kl_buffer_new(device, stage->area, stage->format, error);
    if (!render->target)
        return kl_buffer_new_for(device, render->out, stage->area, error);

    KlBuffer borrowed = { render->target->pixels, render->target->memory, device };

    return g_memdup2(&borrowed, sizeof borrowed);
}

static KlBuffer *run_stage(Render *render, guint index, const KlBuffer *input,
                           const KlProgress *progress, GError **error)
{
    KlPipeline *self = render->pipeline;
    KlStage *stage = kl_chain_stage(render->chain, index);
    KlProgress part = kl_progress_part(progress, kl_chain_progress_at(render->chain, index),
                                       kl_chain_progress_at(render->chain, index + 1));

    if (kl_stage_overview_size(stage).width > 0 &&
        !(stage->overview = overview_for(render, index, part.cancel, error)))
        return NULL;

    double start_ms = kl_now_ms();
    g_autoptr(KlBuffer) output = output_for(render, index, error);

    if (!output)
        return NULL;
    stage->watch = self->watch;

    gboolean finished = kl_stage_run(stage, input, output, &part, error);
    double elapsed_ms = kl_now_ms() - start_ms;

    kl_pace_note(self->pace, stage, render->chain->scale, elapsed_ms, finished);
    if (!finished)
        return NULL;
    render->cost.compute_ms += elapsed_ms;
    render->cost.stages_run++;
    return g_steal_pointer(&output);
}

/* Runs a planned chain that fits the device. Without a @cache, each result goes once it is used. */
static gboolean run_chain(Render *render, KlRect source_rect, KlCache *cache,
                          const KlProgress *progress, GError **error)
{
    guint count = render->chain->stages->len;
    guint done = cache ? kl_cache_count_done(cache, render->chain) : 0;
    g_autoptr(KlBuffer) owned = NULL;

    if (cache)
        kl_cache_trim(cache, render->chain);

    const KlBuffer *input =
        done ? kl_cache_get(cache, done - 1) : upload(render, source_rect, &owned, error);

    for (guint i = done; input && i < count; i++) {
        KlBuffer *output = run_stage(render, i, input, progress, error);

        g_clear_pointer(&owned, kl_buffer_free);
        if (output && cache && i + 1 < count)
            kl_cache_add(cache, kl_chain_stage(render->chain, i), output);
        else
            owned = output;
        input = output;
    }
    return input && (!render->out->data || download(render, input, error));
}

static gboolean fail_to_fit(const Render *render, GError **error)
{
    const KlFilter *whole = kl_chain_whole_image_filter(render->chain);
    const char *device = kl_device_info(render->pipeline->device)->name;
    g_autofree char *name = whole ? g_filename_display_name(whole->id) : NULL;

    if (whole)
        return kl_fail(error, KL_ERROR_DEVICE,
                       _("%s needs the whole image at once, and %s has too little memory for that"),
                       name, device);
    return kl_fail(error, KL_ERROR_DEVICE, _("%s has too little memory for these filters"), device);
}

/* The most that the results between the stages take at once, for @area of the last. */
static gsize between_stages_bytes(KlChain *chain, KlRect area)
{
    gsize most = 0;
    gsize before = 0;

    kl_chain_plan(chain, area, 1);
    for (guint i = 0; i + 1 < chain->stages->len; i++) {
        const KlStage *stage = kl_chain_stage(chain, i);
        gsize bytes = kl_rect_pixels(stage->area) * kl_format_pixel_bytes(stage->format);

        most = MAX(most, before + bytes);
        before = bytes;
    }
    return most;
}

/* Half of @area: the first for an @index of 0, and the second for 1. */
static KlRect half_of(KlRect area, int index)
{
    if (area.width > area.height)
        return kl_rect_transposed(kl_rect_band(kl_rect_transposed(area), index, 2));
    return kl_rect_band(area, index, 2);
}

/* The host's memory is the user's, too. Tiles spare it, unless they would be mostly halo. */
static gboolean tiles_spare_memory(const Render *render, KlRect area)
{
    if (kl_device_cl(render->pipeline->device) || kl_chain_whole_image_filter(render->chain) ||
        kl_rect_pixels(area) == 1)
        return FALSE;

    gsize bytes = between_stages_bytes(render->chain, area);

    return bytes >
               BETWEEN_STAGES_BYTES + kl_pixels_size_bytes(&render->pipeline->source->pixels) / 4 &&
           between_stages_bytes(render->chain, half_of(area, 0)) < bytes / 8 * 7;
}

/* Halves the area until its pieces fit the device. */
static gboolean run_tiles(Render *render, KlRect area, const KlProgress *progress, GError **error)
{
    gboolean halve = tiles_spare_memory(render, area);
    KlRect source_rect = kl_chain_plan(render->chain, area, 1);

    if (!halve && fits(render->pipeline, render->chain, source_rect))
        return run_chain(render, source_rect, NULL, progress, error);
    if (kl_rect_pixels(area) == 1 ||
        (kl_chain_whole_image_filter(render->chain) &&
         kl_rect_pixels(area) * MAX_WHOLE_IMAGE_TILES <= kl_rect_pixels(render->out->rect)))
        return fail_to_fit(render, error);

    KlProgress first_part = kl_progress_part(progress, 0, 0.5);
    KlProgress second_part = kl_progress_part(progress, 0.5, 1);

    return run_tiles(render, half_of(area, 0), &first_part, error) &&
           run_tiles(render, half_of(area, 1), &second_part, error);
}

gboolean kl_pipeline_render(KlPipeline *self, const KlRecipe *recipe, const KlPixels *out,
                            const KlProgress *progress, KlCost *cost, GError **error)
{
    g_autoptr(KlChain) chain = exact_chain(self, recipe, error);
    Render render = { self, chain, out };

    if (!chain)
        return FALSE;
    kl_overviews_clear(self->overviews);
    if (chain->stages->len == 0)
        kl_pixels_copy(out, &self->source->pixels, out->rect);
    else if (!run_tiles(&render, out->rect, progress, error))
        return FALSE;
    if (cost)
        *cost = render.cost;
    return TRUE;
}

/* Pixels that are not square, as in a fax, turn with the picture. */
static void turn_resolution(KlResolution *resolution, const KlChain *chain)
{
    for (guint i = 0; i < chain->stages->len; i++) {
        const KlStep *step = &kl_chain_stage(chain, i)->step;

        if (kl_filter_orientation(step->filter, step->values).transpose)
            *resolution = (KlResolution){ resolution->y, resolution->x, resolution->is_ratio };
    }
}

KlImage *kl_pipeline_apply(KlPipeline *self, const KlRecipe *recipe, const KlProgress *progress,
                           GError **error)
{
    g_autoptr(KlChain) chain = exact_chain(self, recipe, error);

    if (!chain)
        return NULL;
    if (chain->stages->len == 0)
        return kl_image_ref(self->source);

    g_autoptr(KlImage) result =
        kl_image_new(chain->output.width, chain->output.height, chain->format, error);

    if (!result || !kl_pipeline_render(self, recipe, &result->pixels, progress, NULL, error))
        return NULL;
    if (chain->format != self->source->pixels.format)
        kl_image_detect_opaque(result);
    kl_image_inherit_metadata(result, self->source);
    turn_resolution(&result->metadata.resolution, chain);
    return g_steal_pointer(&result);
}

static gboolean prepare_colours(KlPipeline *self, GError **error)
{
    if (!self->baked)
        self->colours = kl_colour_table_new(self->source->icc_profile);
    self->baked = TRUE;
    return !self->colours || kl_colour_table_upload(self->colours, self->device, error);
}

/* Turns the chain of a result or of its draft into that of a view. */
static KlRect plan_view(const KlPipeline *self, KlChain *chain, const KlLayout *layout)
{
    kl_chain_append_scale(chain, kl_rect_size(layout->placed), KL_FORMAT_DISPLAY);
    kl_chain_stage(chain, chain->stages->len - 1)->colours = self->colours;
    return kl_chain_plan(chain, layout->visible, CACHE_GRID);
}

static double predict_ms(const KlPipeline *self, const KlChain *chain, const KlCache *cache)
{
    double total_ms = 0;

    for (guint i = kl_cache_count_done(cache, chain); i < chain->stages->len; i++) {
        /* A draft shrinks the source once for a whole drag. */
        double share = i == 0 && cache == self->draft_cache ? 1.0 / FRAMES_PER_DRAG : 1;

        total_ms += share * kl_pace_predict_ms(self->pace, kl_chain_stage(chain, i), chain->scale);
    }
    return total_ms;
}

static gboolean draft_pays(const KlPipeline *self, const KlChain *exact, const KlChain *draft)
{
    double exact_ms = predict_ms(self, exact, self->exact_cache);

    return exact_ms > FRAME_BUDGET_MS &&
           predict_ms(self, draft, self->draft_cache) < exact_ms * 0.8;
}

gboolean kl_pipeline_render_view(KlPipeline *self, const KlRecipe *recipe, const KlView *view,
                                 KlRenderMode mode, void *memory, GCancellable *cancel,
                                 KlFrameInfo *frame, GError **error)
{
    g_autoptr(KlChain) exact = exact_chain(self, recipe, error);
    g_autoptr(KlChain) draft = NULL;

    if (!exact || !prepare_colours(self, error))
        return FALSE;
    *frame =
        (KlFrameInfo){ .result = exact->output, .layout = kl_view_layout(view, exact->output) };

    KlPixels out = { memory, frame->layout.visible, KL_FORMAT_DISPLAY };
    KlWatch watch = self->watch ? *self->watch : (KlWatch){ 0 };
    KlProgress progress = { cancel, watch.progress, watch.kernels.data, 0, 1 };
    Render render = { self, exact, &out };
    KlRect source_rect = plan_view(self, exact, &frame->layout);
    KlCache *cache = mode == KL_RENDER_UNKEPT ? NULL : self->exact_cache;
    double scale =
        kl_pace_draft_scale(self->pace, exact, frame->layout.zoom, mode == KL_RENDER_QUICK);

    if (scale < 1 && (mode == KL_RENDER_QUICK || mode == KL_RENDER_DRAFT))
        draft = kl_chain_new(recipe, &self->source->pixels, scale, NULL);
    if (draft) {
        KlRect draft_rect = plan_view(self, draft, &frame->layout);

        if (mode == KL_RENDER_DRAFT || draft_pays(self, exact, draft)) {
            frame->draft = TRUE;
            render.chain = draft;
            source_rect = draft_rect;
            cache = self->draft_cache;
        }
    }

    gboolean whole = fits(self, render.chain, source_rect);

    if (cache && !whole)
        kl_cache_clear(cache);
    if (whole ? !run_chain(&render, source_rect, cache, &progress, error)
              : !run_tiles(&render, out.rect, &progress, error))
        return FALSE;
    frame->cost = render.cost;
    return TRUE;
}
