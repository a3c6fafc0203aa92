/* The rectangle, the ellipse and the gradient. */
#include "builtins/masks/drawing.h"

#include "image/image.h"

#include <math.h>

/* A narrower fade could not be told from a hard edge. */
#define LEAST_FEATHER 0.01

/* In pixels. It keeps divisions finite. */
#define THINNEST 1e-6

KlFigure kl_figure_from_values(const KlValue *values, KlSize input)
{
    const double *from = values[KL_SHAPE_FROM].numbers;
    const double *to = values[KL_SHAPE_TO].numbers;

    return (
        KlFigure){ { (to[0] + from[0]) * input.width / 2, (to[1] + from[1]) * input.height / 2 },
                   { (to[0] - from[0]) * input.width / 2, (to[1] - from[1]) * input.height / 2 },
                   *values[KL_SHAPE_ANGLE].numbers };
}

void kl_figure_to_values(KlFigure self, KlSize input, KlValue *values)
{
    values[KL_SHAPE_FROM] = (KlValue){ { (self.centre.x - self.half.x) / input.width,
                                         (self.centre.y - self.half.y) / input.height } };
    values[KL_SHAPE_TO] = (KlValue){ { (self.centre.x + self.half.x) / input.width,
                                       (self.centre.y + self.half.y) / input.height } };
    values[KL_SHAPE_ANGLE] = (KlValue){ { remainder(self.angle, 2 * G_PI) } };
}

KlPoint kl_figure_place(KlFigure self, KlPoint along)
{
    return (KlPoint){ self.centre.x + along.x * cos(self.angle) - along.y * sin(self.angle),
                      self.centre.y + along.x * sin(self.angle) + along.y * cos(self.angle) };
}

KlPoint kl_figure_measure(KlFigure self, KlPoint place)
{
    return kl_figure_place((KlFigure){ .angle = -self.angle },
                           (KlPoint){ place.x - self.centre.x, place.y - self.centre.y });
}

static int near_image(double place)
{
    return (int)CLAMP(place, -1, KL_IMAGE_MAX_SIDE + 1);
}

KlRect kl_rect_around(KlPoint least, KlPoint most)
{
    int x = near_image(floor(least.x) - 1);
    int y = near_image(floor(least.y) - 1);

    return (KlRect){ x, y, MAX(near_image(ceil(most.x) + 1) - x, 0),
                     MAX(near_image(ceil(most.y) + 1) - y, 0) };
}

KlRect kl_figure_bounds(KlFigure shape, double margin)
{
    KlPoint half = { fabs(shape.half.x) + margin, fabs(shape.half.y) + margin };
    double c = fabs(cos(shape.angle));
    double s = fabs(sin(shape.angle));
    KlPoint reach = { half.x * c + half.y * s, half.x * s + half.y * c };

    return kl_rect_around((KlPoint){ shape.centre.x - reach.x, shape.centre.y - reach.y },
                          (KlPoint){ shape.centre.x + reach.x, shape.centre.y + reach.y });
}

/* ---- A row crosses a shape in one span, which is counted from the centre ---- */

/* Where @slope x + @offset is within @half of zero. */
static KlRange cross_slab(double slope, double offset, double half)
{
    double reach = offset >= -half && offset < half ? INFINITY : -INFINITY;

    if (slope == 0)
        return (KlRange){ -reach, reach };
    return (KlRange){ -offset / slope - half / fabs(slope), -offset / slope + half / fabs(slope) };
}

static KlRange cross_rectangle(KlFigure shape, double y)
{
    KlRange first = cross_slab(cos(shape.angle), y * sin(shape.angle), fabs(shape.half.x));
    KlRange second = cross_slab(-sin(shape.angle), y * cos(shape.angle), fabs(shape.half.y));

    return (KlRange){ fmax(first.min, second.min), fmin(first.max, second.max) };
}

/* A turned ellipse is an upright one that has been sheared. */
static KlRange cross_ellipse(KlFigure shape, double y)
{
    double a = shape.half.x, b = shape.half.y, c = cos(shape.angle), s = sin(shape.angle);
    double height_squared = a * s * a * s + b * c * b * c;

    if (y * y >= height_squared)
        return (KlRange){ 0, 0 };

    double middle = y * (a * a - b * b) * s * c / height_squared;
    double reach = fabs(a * b) * sqrt(height_squared - y * y) / height_squared;

    return (KlRange){ middle - reach, middle + reach };
}

/* The first pixel of the @tile whose centre is not left of @x. */
static int column_from(KlRect tile, double x)
{
    return (int)fmin(fmax(ceil(x - 0.5) - tile.x, 0), tile.width);
}

/* A rectangle or an ellipse, ready to be drawn. */
typedef struct {
    KlFigure figure;
    KlFade fade;
    double rim; /* to either side of the edge; 0 if that is hard */
} Shape;

static Shape shape_of(const KlJob *job)
{
    KlFigure figure = kl_figure_from_values(job->values, job->input);
    double feather = kl_job_number(job, KL_SHAPE_FEATHER);
    double c = cos(figure.angle), s = sin(figure.angle);

    figure.half =
        (KlPoint){ fmax(fabs(figure.half.x), THINNEST), fmax(fabs(figure.half.y), THINNEST) };
    return (Shape){ figure,
                    { job->filter == &kl_mask_ellipse ? KL_FADE_ELLIPSE : KL_FADE_RECTANGLE,
                      figure.centre,
                      { c, -s },
                      { s, c },
                      figure.half,
                      0.5 / fmax(feather, LEAST_FEATHER) },
                    feather < LEAST_FEATHER ? 0 : feather + 1 };
}

/* The part of @row that is inside once the shape has grown by @margin; or for an ellipse, which
 * keeps its proportions, by at least so much. */
static KlRect cross(const Shape *self, double margin, KlRect row)
{
    gboolean is_ellipse = self->fade.kind == KL_FADE_ELLIPSE;
    KlFigure grown = self->figure;
    KlPoint half = grown.half;
    double shorter = fmin(half.x, half.y);

    grown.half = (KlPoint){ fmax(half.x + margin * (is_ellipse ? half.x / shorter : 1), 0),
                            fmax(half.y + margin * (is_ellipse ? half.y / shorter : 1), 0) };

    KlRange span =
        (is_ellipse ? cross_ellipse : cross_rectangle)(grown, row.y + 0.5 - grown.centre.y);
    int start = column_from(row, grown.centre.x + span.min);

    return (KlRect){ row.x + start, row.y,
                     MAX(column_from(row, grown.centre.x + span.max) - start, 0), 1 };
}

/* ---- Drawing ---- */

static void fill(const KlJob *job, KlRect run, int byte)
{
    memset(kl_pixels_at(&job->dst->pixels, run.x, run.y), byte, run.width * sizeof(guint16));
}

/* Only a feathered rim is worked out pixel by pixel. */
static void draw_tile(const KlJob *job, KlRect tile, const void *data)
{
    const Shape *self = data;
    KlTileFunc fade = KL_TILE_FUNC(job, kl_fade_tile);

    for (int y = tile.y; y < kl_rect_bottom(tile); y++) {
        KlRect row = { tile.x, y, tile.width, 1 };
        KlRect outer = cross(self, self->rim, row);
        KlRect inner = cross(self, -self->rim, row);
        int start = inner.width > 0 ? inner.x : outer.x;
        int end = start + inner.width;

        fill(job, row, 0);
        fill(job, inner, 0xff);
        fade(job, (KlRect){ outer.x, y, start - outer.x, 1 }, &self->fade);
        fade(job, (KlRect){ end, y, kl_rect_right(outer) - end, 1 }, &self->fade);
    }
}

/* The host finds them, since which side of an edge a pixel is on must not depend on a driver. */
static gboolean launch_spans(const KlJob *job, const Shape *shape, GError **error)
{
    KlCl *cl = kl_device_cl(job->device);
    KlLaunch launch = kl_mask_launch(job, "fill_spans");
    KlRect area = job->area;
    g_autofree KlRect *spans = g_new(KlRect, area.height);

    for (int i = 0; i < area.height; i++)
        spans[i] = cross(shape, 0, (KlRect){ area.x, area.y + i, area.width, 1 });

    cl_mem table = kl_cl_table(cl, spans, area.height * sizeof *spans, error);

    return table &&
           kl_cl_run(cl, &launch, error, KL_ARG_BUFFER(job->dst), KL_ARG(area), KL_ARG(table));
}

static gboolean launch_fade(const KlJob *job, const KlFade *fade, GError **error)
{
    KlLaunch launch = kl_mask_launch(job, "fade");
    cl_float8 frame = { { (float)fade->origin.x, (float)fade->origin.y, (float)fade->across.x,
                          (float)fade->across.y, (float)fade->down.x, (float)fade->down.y,
                          (float)fade->half.x, (float)fade->half.y } };
    float steepness = (float)fade->steepness;

    return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_BUFFER(job->dst),
                     KL_ARG(job->area), KL_ARG(fade->kind), KL_ARG(frame), KL_ARG(steepness));
}

/* ---- The filters ---- */

static void plan_shape(const KlJob *job, KlFilterPlan *plan)
{
    plan->format = KL_FORMAT_MASK;
    plan->needs_no_pixels = TRUE;
    plan->support = kl_figure_bounds(kl_figure_from_values(job->values, job->input),
                                     kl_job_number(job, KL_SHAPE_FEATHER));
    plan->cost = KL_USUAL_COST / 4;
}

static gboolean run_shape(const KlJob *job, GError **error)
{
    Shape shape = shape_of(job);

    if (kl_device_cl(job->device))
        return shape.rim > 0 ? launch_fade(job, &shape.fade, error)
                             : launch_spans(job, &shape, error);
    kl_job_for_each_tile(job, 0, draw_tile, &shape);
    return TRUE;
}

/* It ends at a line through its second point. What is left of the image has its corners among those
 * of the image, and where that line crosses the sides. */
static void plan_gradient(const KlJob *job, KlFilterPlan *plan)
{
    KlPoint half = kl_figure_from_values(job->values, job->input).half;
    const double *to = job->values[KL_SHAPE_TO].numbers;
    KlPoint size = { job->input.width, job->input.height };
    double end = half.x * to[0] * size.x + half.y * to[1] * size.y;
    double x = (end - fmin(half.y * size.y, 0)) / (half.x != 0 ? half.x : 1);
    double y = (end - fmin(half.x * size.x, 0)) / (half.y != 0 ? half.y : 1);

    plan->format = KL_FORMAT_MASK;
    plan->needs_no_pixels = TRUE;
    plan->support = kl_rect_around((KlPoint){ half.x < 0 ? x : 0, half.y < 0 ? y : 0 },
                                   (KlPoint){ half.x > 0 ? x : size.x, half.y > 0 ? y : size.y });
    plan->cost = KL_USUAL_COST / 4;
}

static gboolean run_gradient(const KlJob *job, GError **error)
{
    KlFigure figure = kl_figure_from_values(job->values, job->input);
    KlPoint half = figure.half;
    double square = 2 * fmax(half.x * half.x + half.y * half.y, THINNEST * THINNEST);
    KlFade fade = { KL_FADE_GRADIENT,
                    { figure.centre.x - half.x, figure.centre.y - half.y },
                    { half.x / square },
                    { half.y / square } };

    if (kl_device_cl(job->device))
        return launch_fade(job, &fade, error);
    kl_job_for_each_tile(job, 0, KL_TILE_FUNC(job, kl_fade_tile), &fade);
    return TRUE;
}

const KlFilter kl_mask_rectangle = {
    .id = "rectangle",
    .title = N_("Rectangle"),
    .summary = N_("Shows the step inside a rectangle"),
    .category = KL_CATEGORY_MASK,
    KL_PARAMS(KL_PARAMS_OF_SHAPE, KL_PARAM_FEATHER),
    .start = "from=0.35x0.4,to=0.65x0.6",
    .tool = KL_TOOL_SHAPE,
    .plan = plan_shape,
    .run = run_shape,
};

const KlFilter kl_mask_ellipse = {
    .id = "ellipse",
    .title = N_("Ellipse"),
    .summary = N_("Shows the step inside an ellipse"),
    .category = KL_CATEGORY_MASK,
    KL_PARAMS(KL_PARAMS_OF_SHAPE, KL_PARAM_FEATHER),
    .start = "from=0.3x0.25,to=0.7x0.75,feather=4%",
    .tool = KL_TOOL_SHAPE,
    .plan = plan_shape,
    .run = run_shape,
};

const KlFilter kl_mask_gradient = {
    .id = "gradient",
    .title = N_("Gradient"),
    .summary = N_("Fades the step out from one point to another"),
    .category = KL_CATEGORY_MASK,
    KL_PARAMS(KL_PARAM_MASK_POINT("from", N_("Start"), 0.5, 0),
              KL_PARAM_MASK_POINT("to", N_("End"), 0.5, 1)),
    .start = "from=0.5x0.2,to=0.5x0.5",
    .tool = KL_TOOL_GRADIENT,
    .plan = plan_gradient,
    .run = run_gradient,
};
