#include "render/render.h"

#include "base/clock.h"
#include "base/error.h"
#include "image/profile.h"

#include <glib/gi18n-lib.h>

enum {
    /* Each tile repeats the work of a filter that needs the whole image. */
    MAX_WHOLE_IMAGE_TILES = 16,
    /* On the host, the results between the stages may take this, and a quarter of the image. */
    BETWEEN_STAGES_BYTES = 96 << 20,
};

static gboolean source_can_stay(const KlPipeline *self)
{
    const KlDeviceLimits *limits = &kl_device_info(self->device)->limits;

    return !kl_device_cl(self->device) ||
           kl_pixels_size_bytes(&self->source->pixels) <=
               MIN(limits->max_buffer_bytes, limits->budget_bytes / 2);
}

gboolean kl_render_fits(const KlRender *render, KlRect input)
{
    const KlPipeline *self = render->pipeline;
    const KlChain *chain = render->chain;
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
static const KlBuffer *upload(KlRender *render, KlRect rect, KlBuffer **owned, GError **error)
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

static gboolean download(KlRender *render, const KlBuffer *result, GError **error)
{
    double start_ms = kl_now_ms();

    if (!kl_buffer_download(result, render->out, error))
        return FALSE;
    if (kl_device_cl(render->pipeline->device))
        render->cost.download_ms += kl_now_ms() - start_ms;
    return TRUE;
}

static gboolean copy_source(KlRender *render, GError **error)
{
    g_autoptr(KlBuffer) owned = NULL;
    const KlBuffer *source = upload(render, render->out->rect, &owned, error);

    return source && kl_buffer_copy(render->target, source, error);
}

/* The stages before stage @index run once more, on all of the image, in tiles if they must. */
static const KlOverview *overview_for(KlRender *render, guint index, GCancellable *cancel,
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
    KlRender inner = { self, chain, &out, render->cost, target };

    if (!target || !(chain->stages->len > 0
                         ? kl_render_in_tiles(&inner, out.rect, &(KlProgress){ cancel }, error)
                         : copy_source(&inner, error)))
        return NULL;
    render->cost = inner.cost;
    return kl_overviews_add(self->overviews, g_steal_pointer(&chain), g_steal_pointer(&target));
}

static KlBuffer *output_for(const KlRender *render, guint index, GError **error)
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

static gboolean began_gray(const KlRender *render, guint index)
{
    KlPipeline *self = render->pipeline;

    for (guint i = 0; i < index; i++) {
        if (kl_chain_stage(render->chain, i)->step.filter == &kl_filter_grayscale)
            return TRUE;
    }
    if (!self->source_is_grey)
        self->source_is_grey = kl_pixels_are_grey(&self->source->pixels) ? 1 : -1;
    return self->source_is_grey > 0;
}

static KlBuffer *run_stage(KlRender *render, guint index, const KlBuffer *input,
                           const KlProgress *progress, GError **error)
{
    KlPipeline *self = render->pipeline;
    KlStage *stage = kl_chain_stage(render->chain, index);
    KlProgress part = kl_progress_part(progress, kl_chain_progress_at(render->chain, index),
                                       kl_chain_progress_at(render->chain, index + 1));

    if (kl_stage_overview_size(stage).width > 0 &&
        !(stage->overview = overview_for(render, index, part.cancel, error)))
        return NULL;
    stage->began_gray = stage->step.filter->work && began_gray(render, index);

    double start_ms = kl_device_now_ms(self->device);
    g_autoptr(KlBuffer) output = output_for(render, index, error);

    if (!output)
        return NULL;
    stage->watch = self->watch;
    stage->interpreted = &render->cost.interpreted;

    gboolean finished = kl_stage_run(stage, input, output, &part, error);
    double elapsed_ms = kl_device_now_ms(self->device) - start_ms;

    kl_pace_note(self->pace, stage, render->chain->scale, elapsed_ms, finished);
    if (!finished)
        return NULL;
    render->cost.compute_ms += elapsed_ms;
    render->cost.stages_run++;
    return g_steal_pointer(&output);
}

gboolean kl_render_whole(KlRender *render, KlRect source_rect, KlCache *cache,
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
        kl_chain_stage(render->chain, i)->memo = cache ? kl_cache_memo(cache, i) : NULL;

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

static gboolean fail_to_fit(const KlRender *render, GError **error)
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
static gboolean tiles_spare_memory(const KlRender *render, KlRect area)
{
    if (kl_device_cl(render->pipeline->device) || kl_chain_whole_image_filter(render->chain) ||
        kl_rect_pixels(area) == 1)
        return FALSE;

    gsize bytes = between_stages_bytes(render->chain, area);

    return bytes >
               BETWEEN_STAGES_BYTES + kl_pixels_size_bytes(&render->pipeline->source->pixels) / 4 &&
           between_stages_bytes(render->chain, half_of(area, 0)) < bytes / 8 * 7;
}

gboolean kl_render_in_tiles(KlRender *render, KlRect area, const KlProgress *progress,
                            GError **error)
{
    gboolean halve = tiles_spare_memory(render, area);
    KlRect source_rect = kl_chain_plan(render->chain, area, 1);

    if (!halve && kl_render_fits(render, source_rect))
        return kl_render_whole(render, source_rect, NULL, progress, error);
    if (kl_rect_pixels(area) == 1 ||
        (kl_chain_whole_image_filter(render->chain) &&
         kl_rect_pixels(area) * MAX_WHOLE_IMAGE_TILES <= kl_rect_pixels(render->out->rect)))
        return fail_to_fit(render, error);

    KlProgress first_part = kl_progress_part(progress, 0, 0.5);
    KlProgress second_part = kl_progress_part(progress, 0.5, 1);

    return kl_render_in_tiles(render, half_of(area, 0), &first_part, error) &&
           kl_render_in_tiles(render, half_of(area, 1), &second_part, error);
}
