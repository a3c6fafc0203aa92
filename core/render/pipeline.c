/* Which chain to run for a result or a view. render.c runs it. */
#include "render/pipeline.h"

#include "base/error.h"
#include "builtins/orient.h"
#include "render/render.h"

#include <glib/gi18n-lib.h>

/* What a frame may take and still be on a 60 Hz display in time. */
#define FRAME_BUDGET_MS 10.0

enum {
    CACHE_GRID = 64,
    FRAMES_PER_DRAG = 5,
};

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

gboolean kl_pipeline_render(KlPipeline *self, const KlRecipe *recipe, const KlPixels *out,
                            const KlProgress *progress, KlCost *cost, GError **error)
{
    g_autoptr(KlChain) chain = exact_chain(self, recipe, error);
    KlRender render = { self, chain, out };

    if (!chain)
        return FALSE;
    kl_overviews_clear(self->overviews);
    if (chain->stages->len == 0)
        kl_pixels_copy(out, &self->source->pixels, out->rect);
    else if (!kl_render_in_tiles(&render, out->rect, progress, error))
        return FALSE;
    if (cost)
        *cost = render.cost;
    return TRUE;
}

/* What was hidden before is not a filter's doing, unless one may have hidden or moved pixels. */
static void note_changes(KlImage *result, const KlImage *source, const KlChain *chain)
{
    KlMetadata *metadata = &result->metadata;
    gboolean keeps_shape = TRUE;

    for (guint i = 0; i < chain->stages->len; i++) {
        const KlStage *stage = kl_chain_stage(chain, i);
        KlOrientation turn = kl_filter_orientation(stage->step.filter, stage->step.values);
        gboolean turns = turn.transpose || turn.mirror_x || turn.mirror_y;

        metadata->transposed ^= turn.transpose;
        metadata->recoloured |= stage->step.opacity < 1 || !turns;
        keeps_shape &=
            !turns && !stage->step.filter->adds_alpha && kl_size_equal(stage->input, stage->output);
    }
    if (metadata->recoloured)
        kl_image_clear_hidden_colours(result, keeps_shape ? source : NULL);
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
    note_changes(result, self->source, chain);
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

KlEstimate kl_pipeline_estimate_view(KlPipeline *self, const KlRecipe *recipe, const KlView *view)
{
    g_autoptr(KlChain) exact = exact_chain(self, recipe, NULL);

    if (!exact)
        return (KlEstimate){ 0 };

    KlLayout layout = kl_view_layout(view, exact->output);

    plan_view(self, exact, &layout);

    KlEstimate estimate = kl_pace_estimate(self->pace, exact);

    estimate.ms += kl_record_estimate(&self->downloads, (double)kl_rect_pixels(layout.visible)).ms;
    return estimate;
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
    KlRender render = { self, exact, &out };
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

    gboolean whole = kl_render_fits(&render, source_rect);

    if (cache && !whole)
        kl_cache_clear(cache);
    if (whole ? !kl_render_whole(&render, source_rect, cache, &progress, error)
              : !kl_render_in_tiles(&render, out.rect, &progress, error))
        return FALSE;
    frame->cost = render.cost;
    kl_record_note(&self->downloads, render.cost.download_ms, (double)kl_rect_pixels(out.rect));
    return TRUE;
}
