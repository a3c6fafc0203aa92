/* One job of a model: a pass over the overview, tiles, or both. */
#include "base/error.h"
#include "compute/slicer.h"
#include "filter/piece.h"
#include "image/image.h"
#include "scripts/onnx/feed.h"
#include "scripts/onnx/model-filter.h"
#include "scripts/onnx/show.h"
#include "scripts/onnx/stretch.h"
#include "scripts/onnx/workshop.h"

#include <math.h>

/* A GPU is quickest with few large tiles. A processor gains little from larger ones than these, but
 * for a tile with wide margins, of whose work too much would be done twice. */
#define GPU_TILE_BYTES 1.5e9
#define HOST_TILE_BYTES 40e6
#define MAX_HOST_TILE_BYTES 256e6

/* The work between two chances to cancel, until the device has been timed. */
#define FIRST_PIECE_WORK 5e8

enum {
    MARGINS_PER_TILE = 16,
    TILE_QUANTUM = 16,
    /* A plan holds a few times what its greatest step needs. */
    STEPS_PER_BUDGET = 6,
};

typedef struct {
    const KlJob *job;
    const KlFilter *owner;
    KlModelCourse course;
    KlWorkshop *workshop;
    double total_work, done_work;

    KlPiece piece; /* it has a name only while it is under way */
    double piece_work;
    KlSlicer slicer;
} Run;

/* ---- Pieces ---- */

static void begin_piece(Run *self, const char *name)
{
    if (!self->piece.name)
        self->piece = kl_piece_begin(self->job->watch, self->job->device, self->owner, name);
}

static gboolean end_piece(Run *self, GError **error)
{
    const KlJob *job = self->job;

    if (!self->piece.name)
        return TRUE;
    if (!kl_device_finish(job->device, error))
        return FALSE;

    double elapsed_ms = kl_piece_end(&self->piece);

    if (self->piece_work > 0)
        kl_slicer_note(&self->slicer, self->piece_work, elapsed_ms);
    self->done_work += self->piece_work;
    self->piece_work = 0;
    return !g_cancellable_set_error_if_cancelled(job->cancel, error) &&
           kl_progress_update(job->progress, MIN(self->done_work / MAX(self->total_work, 1), 1),
                              error);
}

/* Leaves a piece under way. */
static gboolean run_plan(Run *self, KlPlan *plan, const char *name, GError **error)
{
    for (int i = 0; i < kl_plan_n_steps(plan); i++) {
        if (self->piece_work > self->slicer.work && !end_piece(self, error))
            return FALSE;
        begin_piece(self, name);
        if (!kl_plan_run_step(plan, i, error))
            return FALSE;
        self->piece_work += kl_plan_step_work(plan, i);
    }
    return TRUE;
}

/* ---- Plans ---- */

static gboolean write_scalars(const Run *self, KlPlan *plan, GError **error)
{
    const KlOutline *outline = self->course.outline;

    for (int i = 0; i < outline->n_scalars; i++) {
        float number = self->course.settings.feed.scalars[i];
        gint64 whole = (gint64)number;

        if (!kl_tensor_write(kl_plan_input(plan, outline->scalars[i].port),
                             outline->scalars[i].is_whole ? (void *)&whole : &number, 1, error))
            return FALSE;
    }
    return TRUE;
}

/* A plan of @part with all its inputs set but the picture. @statistics may be NULL. */
static KlPlan *prepare_plan(const Run *self, KlModel *part, const int size[KL_DIRECTIONS],
                            const GPtrArray *statistics, GError **error)
{
    const KlModelCourse *course = &self->course;
    int count = kl_model_n_inputs(part);
    int first = course->outline->n_scalars + 1;
    g_autofree KlPlanInput *inputs = g_new0(KlPlanInput, count);

    kl_outline_inputs(course->outline, course->settings.layout, part, size, inputs);
    for (int i = first; statistics && i < count; i++)
        inputs[i].shape = ((const KlTensor *)statistics->pdata[i - first])->shape;

    g_autoptr(KlPlan) plan =
        kl_planner_get_for(kl_workshop_planner(self->workshop), part, inputs, NULL, error);

    for (int i = first; plan && statistics && i < count; i++) {
        if (!kl_tensor_copy(kl_plan_input(plan, i), statistics->pdata[i - first], error))
            return NULL;
    }
    return plan && write_scalars(self, plan, error) ? g_steal_pointer(&plan) : NULL;
}

static gboolean feed_and_run(Run *self, KlPlan *plan, const KlBuffer *src, int x, int y,
                             const char *name, GError **error)
{
    begin_piece(self, name);
    return kl_model_feed(src, x, y, kl_plan_input(plan, self->course.outline->picture_port),
                         &self->course.settings, error) &&
           run_plan(self, plan, name, error);
}

/* ---- The overview ---- */

static double whole_work(const KlCanvas *canvas)
{
    return canvas->work_per_pixel * canvas->axes[KL_ACROSS].length * canvas->axes[KL_DOWN].length;
}

/* The statistics if tiles follow, and else the output. */
static const GPtrArray *survey(Run *self, GError **error)
{
    const KlModelCourse *course = &self->course;
    const KlCanvasAxis *axes = course->overview_canvas.axes;
    KlSurveyKey key = { course->in_tiles ? course->branch->surveyor : course->branch->plain,
                        self->job->others[0]->serial, course->settings.feed };
    const GPtrArray *known = kl_workshop_find_survey(self->workshop, &key);

    if (known)
        return known;
    self->total_work += whole_work(&course->overview_canvas);

    int size[] = { axes[KL_ACROSS].length, axes[KL_DOWN].length };
    g_autoptr(KlPlan) plan = prepare_plan(self, key.model, size, NULL, error);

    if (!plan ||
        !feed_and_run(self, plan, self->job->others[0], -axes[KL_ACROSS].inset,
                      -axes[KL_DOWN].inset, "overview", error) ||
        !end_piece(self, error))
        return NULL;
    return kl_workshop_keep_survey(self->workshop, &key, plan, course->in_tiles, error);
}

/* For a tensor that starts at @start of the picture, which stands for @input pixels. */
static KlPlacement place(const Run *self, const KlCanvasAxis *axis, int start, int input)
{
    double zoom = kl_ratio_value(self->course.settings.output->zoom);

    return (KlPlacement){ (float)(axis->scale * axis->picture / input / zoom), (float)axis->shift,
                          (int)lround((start + axis->inset) * axis->scale) };
}

static gboolean run_whole(Run *self, GError **error)
{
    const KlJob *job = self->job;
    const KlCanvasAxis *x = &self->course.overview_canvas.axes[KL_ACROSS];
    const KlCanvasAxis *y = &self->course.overview_canvas.axes[KL_DOWN];
    const GPtrArray *outputs = survey(self, error);
    KlPlacement placements[] = { place(self, x, -x->inset, job->input.width),
                                 place(self, y, -y->inset, job->input.height) };

    if (!outputs || (self->course.settings.stretches &&
                     !kl_model_stretch(&self->course.settings, &self->course.overview_canvas,
                                       outputs->pdata[0], error)))
        return FALSE;
    begin_piece(self, "result");
    return kl_model_show(job, job->area, outputs->pdata[0], placements, &self->course.settings,
                         error);
}

/* ---- Tiles ---- */

static double tile_pixels(const KlCanvas *canvas, const KlDeviceInfo *info)
{
    int margin = MAX(canvas->axes[KL_ACROSS].margin, canvas->axes[KL_DOWN].margin);
    double pixel_bytes = MAX(canvas->bytes_per_pixel, 1);
    double wide_bytes = pow((double)MARGINS_PER_TILE * margin, 2) * pixel_bytes;
    double bytes =
        info->is_gpu ? GPU_TILE_BYTES : CLAMP(wide_bytes, HOST_TILE_BYTES, MAX_HOST_TILE_BYTES);

    bytes = MIN(bytes, (double)MIN(info->limits.max_buffer_bytes,
                                   info->limits.budget_bytes / STEPS_PER_BUDGET));
    return bytes / pixel_bytes;
}

/* Square tiles, unless @area is too low or too narrow for them. */
static void cut_area(const KlCanvas *canvas, KlRect area, const KlDeviceInfo *info,
                     KlCut cuts[KL_DIRECTIONS])
{
    const int from[] = { area.x, area.y };
    const int to[] = { kl_rect_right(area), kl_rect_bottom(area) };
    int quantum = info->backend.kind == KL_BACKEND_REFERENCE ? 1 : TILE_QUANTUM;
    int shorter = area.width < area.height ? KL_ACROSS : KL_DOWN;
    double pixels = tile_pixels(canvas, info);
    double longest = sqrt(pixels);

    for (int i = 0; i < KL_DIRECTIONS; i++) {
        int d = (shorter + i) % KL_DIRECTIONS;
        const KlCanvasAxis *axis = &canvas->axes[d];

        /* With less than a third to use, tiles would take for ever. */
        cuts[d] = kl_canvas_cut(axis, from[d], to[d],
                                (int)CLAMP(longest - quantum, 3 * axis->margin, KL_IMAGE_MAX_SIDE),
                                quantum);
        longest = pixels / cuts[d].length;
    }
}

static double tiles_work(const KlCanvas *canvas, KlRect area, const KlCut cuts[KL_DIRECTIONS])
{
    const int from[] = { area.x, area.y };
    const int to[] = { kl_rect_right(area), kl_rect_bottom(area) };
    double work = canvas->work_per_pixel;

    for (int d = 0; d < KL_DIRECTIONS; d++) {
        int count = 0;

        for (int at = from[d]; at < to[d]; count++)
            kl_canvas_tile_at(&canvas->axes[d], cuts[d], at, &at);
        work *= (double)count * cuts[d].length;
    }
    return work;
}

/* The first pixel of the result that lies over @pixel of the picture. */
static int enlarged(const Run *self, int pixel)
{
    KlRatio zoom = self->course.settings.output->zoom;

    return (int)(((gint64)pixel * zoom.numerator + zoom.denominator - 1) / zoom.denominator);
}

/* The tile that starts at (@x, @y), for the result over @core. */
static gboolean run_tile(Run *self, KlPlan *plan, int x, int y, KlRect core, GError **error)
{
    const KlJob *job = self->job;
    const KlCanvasAxis *axes = self->course.canvas.axes;
    KlPlacement placements[] = { place(self, &axes[KL_ACROSS], x, job->input.width),
                                 place(self, &axes[KL_DOWN], y, job->input.height) };
    KlRect area = { enlarged(self, core.x), enlarged(self, core.y) };

    area.width = enlarged(self, kl_rect_right(core)) - area.x;
    area.height = enlarged(self, kl_rect_bottom(core)) - area.y;
    return feed_and_run(self, plan, job->src, x, y, "tiles", error) &&
           kl_model_show(job, kl_rect_intersect(area, job->area), kl_plan_output(plan, 0),
                         placements, &self->course.settings, error);
}

static gboolean run_tiles(Run *self, GError **error)
{
    const KlModelCourse *course = &self->course;
    const KlCanvasAxis *axes = course->canvas.axes;
    KlRect area = kl_model_under(course, self->job->area);
    const GPtrArray *statistics = NULL;
    KlCut cuts[KL_DIRECTIONS];

    cut_area(&course->canvas, area, kl_device_info(self->job->device), cuts);
    self->total_work = tiles_work(&course->canvas, area, cuts);
    if (course->overview.width > 0 && !(statistics = survey(self, error)))
        return FALSE;

    int size[] = { cuts[KL_ACROSS].length, cuts[KL_DOWN].length };
    g_autoptr(KlPlan) plan = prepare_plan(self, course->branch->tiler, size, statistics, error);

    for (int top = area.y, bottom = 0; plan && top < kl_rect_bottom(area); top = bottom) {
        int y = kl_canvas_tile_at(&axes[KL_DOWN], cuts[KL_DOWN], top, &bottom);

        for (int left = area.x, right = 0; left < kl_rect_right(area); left = right) {
            int x = kl_canvas_tile_at(&axes[KL_ACROSS], cuts[KL_ACROSS], left, &right);

            if (!run_tile(self, plan, x, y, (KlRect){ left, top, right - left, bottom - top },
                          error))
                return FALSE;
        }
    }
    return plan != NULL;
}

static Run begin_run(const KlJob *job, const KlFilter *owner, const KlModelCourse *course)
{
    return (Run){ job, owner, *course, kl_workshop_of(job->device),
                  .slicer = kl_slicer_start(job->device, g_str_hash(owner->id), FIRST_PIECE_WORK) };
}

const KlTensor *kl_model_survey(const KlJob *job, const KlModelCourse *course, GError **error)
{
    Run self = begin_run(job, job->filter, course);
    const GPtrArray *outputs = survey(&self, error);

    return outputs ? outputs->pdata[0] : NULL;
}

static gboolean run_course(const KlJob *job, const KlFilter *owner, const KlModelCourse *course,
                           GError **error)
{
    Run self = begin_run(job, owner, course);
    GError *cause = NULL;

    if ((course->in_tiles ? run_tiles(&self, &cause) : run_whole(&self, &cause)) &&
        end_piece(&self, &cause))
        return TRUE;
    if (self.piece.name)
        kl_piece_end(&self.piece);
    /* The host may have the memory that a device lacks. */
    if (kl_device_cl(job->device) && g_error_matches(cause, KL_ERROR, KL_ERROR_TOO_LARGE))
        cause->code = KL_ERROR_DEVICE;
    g_propagate_error(error, cause);
    return FALSE;
}

gboolean kl_model_run(const KlJob *job, const KlFilter *owner, GError **error)
{
    KlModelCourse course;

    if (!kl_model_course_init(&course, job, error))
        return FALSE;
    if (!course.settings.each_color)
        return run_course(job, owner, &course, error);
    for (int c = 0; c < 3; c++) {
        KlProgress third = kl_progress_part(job->progress, c / 3.0, (c + 1) / 3.0);
        KlModelCourse own = course;
        KlJob part = *job;

        part.progress = &third;
        kl_model_settings_take_color(&own.settings, c);
        if (!run_course(&part, owner, &own, error))
            return FALSE;
    }
    return TRUE;
}

double kl_model_work(const KlJob *job)
{
    KlModelCourse course;
    KlCut cuts[KL_DIRECTIONS];

    if (!kl_model_course_init(&course, job, NULL))
        return 0;
    if (!course.in_tiles)
        return whole_work(&course.overview_canvas);

    KlRect area = kl_model_under(&course, job->area);

    cut_area(&course.canvas, area, kl_device_info(job->device), cuts);
    return whole_work(&course.overview_canvas) + tiles_work(&course.canvas, area, cuts);
}
