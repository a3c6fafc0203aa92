#include "scripts/onnx/model-filter.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "image/image.h"
#include "nn/part.h"
#include "scripts/onnx/finder/finder.h"
#include "scripts/onnx/model-file.h"

#include <glib/gi18n-lib.h>

enum {
    MAX_CANVASES = 8,
    CUBIC_HALO = 2,
    MULTIPLY_ADDS_PER_COST = 5,
};

typedef struct {
    const KlOutputOutline *output;
    KlSize picture;
    gboolean in_tiles;
    KlCanvas canvas;
} KnownCanvas;

typedef struct {
    KlScript script;
    KlOutline outline;

    /* What is worked out when it is first needed, on any thread. */
    GMutex lock;
    KlModel *model;
    KlModelBranch branches[2][KL_MAX_MODEL_OUTPUTS];
    KnownCanvas canvases[MAX_CANVASES];
    guint n_canvases; /* so far; the oldest makes way */
} ModelFilter;

static gboolean make_branch(ModelFilter *self, const KlModelSettings *settings,
                            KlModelBranch *branch, GError **error)
{
    GBytes *bytes = g_hash_table_lookup(self->script.source->files, KL_MODEL_FILE);

    if (!self->model && !(self->model = kl_outline_load_model(bytes, error)))
        return FALSE;

    g_autoptr(KlModel) plain = kl_model_part_for_output(self->model, settings->output->port);
    g_autoptr(KlReach) reach =
        kl_outline_reach(&self->outline, settings->layout, plain, settings->output->probe, error);

    if (!reach)
        return FALSE;
    if (settings->output->tiling == KL_TILES_ON_TRUST)
        g_array_set_size(reach->statistics, 0);
    branch->surveyor = kl_model_part_giving(plain, reach->statistics);
    branch->tiler = kl_model_part_taking(plain, reach->statistics);
    branch->plain = g_steal_pointer(&plain);
    return TRUE;
}

static gboolean find_canvas(ModelFilter *self, const KlModelCourse *course, KlSize picture,
                            gboolean in_tiles, KlCanvas *canvas, GError **error)
{
    const KlModelSettings *settings = &course->settings;

    for (const KnownCanvas *known = self->canvases; known < self->canvases + MAX_CANVASES;
         known++) {
        if (known->output == settings->output && kl_size_equal(known->picture, picture) &&
            known->in_tiles == in_tiles) {
            *canvas = known->canvas;
            return TRUE;
        }
    }
    if (!kl_canvas_init(canvas, &self->outline, settings->layout, settings->output,
                        course->branch->plain, picture, in_tiles, error))
        return FALSE;
    self->canvases[self->n_canvases++ % MAX_CANVASES] =
        (KnownCanvas){ settings->output, picture, in_tiles, *canvas };
    return TRUE;
}

/* Tiles that are taken on trust are no use on a picture that is hardly larger than one. */
static gboolean is_seen_at_once(const KlModelSettings *settings, KlSize picture)
{
    const int *tile = settings->output->trusted_tile;

    return !settings->layout->fixed[KL_ACROSS] &&
           MAX(picture.width, picture.height) <= settings->size &&
           (gint64)picture.width * picture.height <= 2 * (gint64)tile[KL_ACROSS] * tile[KL_DOWN];
}

/* As much of the course as follows from the outline. */
static KlModelCourse begin_course(const KlJob *job)
{
    const KlOutline *outline = &((const ModelFilter *)job->filter)->outline;
    KlModelCourse course = { outline, kl_model_settings(job->filter, outline, job->values) };
    const KlModelSettings *settings = &course.settings;

    course.settings.fits |= is_seen_at_once(settings, job->input);
    if (settings->fits || settings->output->has_statistics)
        course.overview =
            kl_canvas_fit(settings->layout, settings->output, job->input, settings->size);
    course.in_tiles = !settings->fits && !kl_size_equal(course.overview, job->input);
    return course;
}

gboolean kl_model_course_init(KlModelCourse *self, const KlJob *job, GError **error)
{
    ModelFilter *filter = (ModelFilter *)job->filter;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&filter->lock);

    *self = begin_course(job);

    const KlModelSettings *settings = &self->settings;
    KlModelBranch *branch = &filter->branches[settings->layout_index][settings->output_index];
    int channels = settings->output->picture.channels;

    self->branch = branch;
    if (kl_model_settings_last_channel(settings) >= channels)
        return kl_fail(error, KL_ERROR_USAGE, _("Output %d has no channel %d. Its last is %d"),
                       settings->output->port, kl_model_settings_last_channel(settings),
                       channels - 1);
    return (branch->plain || make_branch(filter, settings, branch, error)) &&
           (self->overview.width == 0 ||
            find_canvas(filter, self, self->overview, FALSE, &self->overview_canvas, error)) &&
           (!self->in_tiles || find_canvas(filter, self, job->input, TRUE, &self->canvas, error));
}

KlRect kl_model_under(const KlModelCourse *course, KlRect area)
{
    gint64 up = course->settings.output->zoom.numerator;
    gint64 down = course->settings.output->zoom.denominator;
    int x = (int)(area.x * down / up);
    int y = (int)(area.y * down / up);

    return (KlRect){ x, y, (int)((kl_rect_right(area) - 1) * down / up) + 1 - x,
                     (int)((kl_rect_bottom(area) - 1) * down / up) + 1 - y };
}

/* A course that fails here fails again in the run, which says why. */
static KlRect input_rect(const KlJob *job)
{
    KlModelCourse course;
    int halo = CUBIC_HALO;

    if (kl_model_course_init(&course, job, NULL) && course.in_tiles) {
        for (int d = 0; d < KL_DIRECTIONS; d++)
            halo = MAX(halo, kl_canvas_halo(&course.canvas.axes[d]));
    }
    return kl_rect_grow(kl_model_under(&course, job->area), halo + KL_MODEL_LENDING_REACH);
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    KlModelCourse course = begin_course(job);
    KlRatio zoom = course.settings.output->zoom;
    KlJob whole = *job;

    plan->size = (KlSize){
        (int)MIN((gint64)job->input.width * zoom.numerator / zoom.denominator, G_MAXINT),
        (int)MIN((gint64)job->input.height * zoom.numerator / zoom.denominator, G_MAXINT),
    };
    plan->format = kl_format_with_alpha(job->format);
    plan->overview = course.overview;
    kl_model_plan_usually(plan);
    if (!job->device || !kl_image_check_size(plan->size.width, plan->size.height, NULL))
        return;
    whole.area = kl_rect_of(plan->size);
    plan->cost =
        kl_model_work(&whole) / MULTIPLY_ADDS_PER_COST / (double)kl_rect_pixels(whole.area);
    plan->cost *= course.settings.each_color ? 3 : 1;
    if (job->area.width > 0)
        plan->region = input_rect(job);
}

gboolean kl_filter_finds_subject(const KlFilter *filter)
{
    if (!filter->source || filter->source->language != KL_LANGUAGE_ONNX)
        return FALSE;

    const KlLayoutOutline *layout = &((const ModelFilter *)filter)->outline.layouts[0];
    const KlOutputOutline *output = &layout->outputs[0];

    return layout->picture.channels > 1 && output->picture.channels == 1 &&
           output->is_probability && output->zoom.numerator == 1;
}

static char *summarise(const KlLayoutOutline *layout)
{
    const KlOutputOutline *output = &layout->outputs[0];

    if (output->zoom.numerator > 1)
        return g_strdup_printf(_("A neural network that enlarges by %g"),
                               kl_ratio_value(output->zoom));
    if (layout->fixed[KL_ACROSS])
        return g_strdup_printf(_("A neural network for pictures of %d × %d"),
                               layout->fixed[KL_ACROSS], layout->fixed[KL_DOWN]);
    return g_strdup(output->tiling == KL_TILES_NEVER
                        ? _("A neural network that must see a picture all at once")
                        : _("A neural network for pictures of any size"));
}

static gboolean hides(const KlFilter *filter, const KlValue *values, int param)
{
    return kl_model_hides(filter, &((const ModelFilter *)filter)->outline, values, param);
}

static gboolean find(const KlSearch *search, GError **error)
{
    return kl_model_find_settings(search, &((const ModelFilter *)search->filter)->outline, error);
}

static gboolean compile(KlScript *script, KlDiagnostics *diagnostics)
{
    ModelFilter *self = (ModelFilter *)script;
    KlFilter *filter = &script->filter;
    GBytes *outline = g_hash_table_lookup(script->source->files, KL_OUTLINE_FILE);
    g_autofree char *stem = kl_path_stem(script->source->path);

    g_assert(outline && g_bytes_get_size(outline) == sizeof self->outline);
    memcpy(&self->outline, g_bytes_get_data(outline, NULL), sizeof self->outline);
    g_mutex_init(&self->lock);
    kl_model_params_describe(filter, &self->outline, script->arena);
    filter->title = kl_arena_take(script->arena, g_filename_display_name(stem));
    filter->summary = kl_arena_take(script->arena, summarise(&self->outline.layouts[0]));
    /* Those that are never changed have a bit too, which tells whether the user has given them. */
    filter->findable = G_MAXUINT32 >> (KL_MAX_PARAMS - filter->n_params);
    filter->find = find;
    filter->hides = hides;
    filter->category = KL_CATEGORY_USER;
    return TRUE;
}

static void clear(KlScript *script)
{
    ModelFilter *self = (ModelFilter *)script;

    for (guint i = 0; i < G_N_ELEMENTS(self->branches) * KL_MAX_MODEL_OUTPUTS; i++) {
        KlModelBranch *branch = &self->branches[i / KL_MAX_MODEL_OUTPUTS][i % KL_MAX_MODEL_OUTPUTS];

        g_clear_pointer(&branch->plain, kl_model_unref);
        g_clear_pointer(&branch->surveyor, kl_model_unref);
        g_clear_pointer(&branch->tiler, kl_model_unref);
    }
    g_clear_pointer(&self->model, kl_model_unref);
    g_mutex_clear(&self->lock);
}

static gboolean run(const KlJob *job, GError **error)
{
    if (kl_model_run(job, job->filter, error))
        return TRUE;
    kl_file_prefix_error(error, job->filter->id);
    return FALSE;
}

const KlScriptClass kl_script_class_onnx = {
    .size_bytes = sizeof(ModelFilter),
    .compile = compile,
    .clear = clear,
    .plan = plan,
    .run = run,
};
