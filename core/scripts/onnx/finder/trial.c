#include "scripts/onnx/finder/trial.h"

#include "builtins/builtins.h"
#include "image/generate.h"
#include "scripts/onnx/model-filter.h"

enum {
    GRID_SIDE = 48,
    MAX_CHANNELS = 4096,
    NOISE_LEVELS = 32, /* to either side */
    BLOCKS_ACROSS = 6,
};

/* What a picture needs to tell anything: a size, a share of the tones, and neighbours that are
 * more alike than those of noise. */
#define LEAST_SIDE 48
#define LEAST_TONES 0.3
#define LEAST_SMOOTHNESS 0.5
#define LEAST_COLOR 0.02

static KlSamples *samples_new(KlSize picture, int channels)
{
    KlSize size = { MIN(picture.width, GRID_SIDE), MIN(picture.height, GRID_SIDE) };
    int points = size.width * size.height;
    KlSamples *self = g_malloc(sizeof *self + sizeof(float) * points * channels);

    *self = (KlSamples){ size, points, channels };
    return self;
}

/* The pixel of a @picture under point @index. */
static KlRect pixel_of(const KlSamples *samples, int index, KlSize picture, KlSight sight)
{
    KlSize grid = samples->size;
    int x = (int)((index % grid.width + 0.5) * picture.width / grid.width);
    int row = index / grid.width;

    return (KlRect){ sight == KL_SIGHT_MIRRORED ? picture.width - 1 - x : x,
                     (int)((row + 0.5) * picture.height / grid.height), 1, 1 };
}

static KlSamples *sample_pixels(const KlPixels *pixels, KlSight sight)
{
    KlSamples *self = samples_new(kl_rect_size(pixels->rect), 4);

    for (int i = 0; i < self->points; i++) {
        KlRect at = pixel_of(self, i, kl_rect_size(pixels->rect), sight);
        const void *pixel = kl_pixels_at(pixels, at.x, at.y);
        gboolean shows = kl_pixel_channel(pixel, pixels->format, 3) > 0;
        float color[3];

        for (int c = 0; c < 3; c++) {
            color[c] = shows ? (float)kl_pixel_channel(pixel, pixels->format, c) /
                                   (float)kl_format_max(pixels->format)
                             : 0.5f;
            kl_samples_channel(self, c)[i] = color[c];
        }
        kl_samples_channel(self, 3)[i] = 0.299f * color[0] + 0.587f * color[1] + 0.114f * color[2];
    }
    return self;
}

/* ---- The picture ---- */

static gboolean tells(const KlImage *picture, gboolean needs_color)
{
    KlSize size = kl_image_size(picture);

    if (MIN(size.width, size.height) < LEAST_SIDE)
        return FALSE;

    g_autoptr(KlSamples) samples = sample_pixels(&picture->pixels, KL_SIGHT_PLAIN);
    const float *luma = kl_samples_channel(samples, 3);
    int count = samples->points;
    double color = 0;

    for (int i = 0; i < 3 * count; i++)
        color += fabsf(samples->values[i] - luma[i % count]) / (float)count;
    return kl_quantile(luma, count, 0.9) - kl_quantile(luma, count, 0.1) >= LEAST_TONES &&
           kl_correlation(luma, luma + 1, count - 1) >= LEAST_SMOOTHNESS &&
           (!needs_color || color >= LEAST_COLOR);
}

gboolean kl_trial_choose_picture(KlTrial *self, gboolean needs_color)
{
    KlImage *given = self->search->picture;

    self->is_users = given && tells(given, needs_color);
    self->picture = self->is_users ? kl_image_ref(given) : kl_generate_sample(NULL);
    return self->picture != NULL;
}

static void alter_pixel(const KlPixels *pixels, int x, int y, KlSight sight)
{
    void *pixel = kl_pixels_at(pixels, x, y);
    void *opposite = kl_pixels_at(pixels, pixels->rect.width - 1 - x, y);
    int block = kl_ceil_div(pixels->rect.width, BLOCKS_ACROSS);
    int white = kl_format_max(pixels->format);
    int noise = ((int)(kl_hash(x, y) % (2 * NOISE_LEVELS + 1)) - NOISE_LEVELS) * (white / 255);

    for (int c = 0; c < 4; c++) {
        int level = kl_pixel_channel(pixel, pixels->format, c);

        if (sight == KL_SIGHT_MIRRORED && pixel < opposite) {
            int other = kl_pixel_channel(opposite, pixels->format, c);

            kl_pixel_set_channel(opposite, pixels->format, c, level);
            level = other;
        } else if (sight == KL_SIGHT_NOISY && c < 3) {
            level = CLAMP(level + noise, 0, white);
        } else if (sight == KL_SIGHT_FLAT) {
            level = c < 3 ? white / 2 : white;
        } else if (sight == KL_SIGHT_BLOCKS) {
            level = c == 3 || (x / block + 3 * (y / block)) >> c & 1 ? white : 0;
        }
        kl_pixel_set_channel(pixel, pixels->format, c, level);
    }
}

static KlBuffer *make_sight(const KlTrial *self, KlSize size, KlSight sight)
{
    KlDevice *device = self->search->device;
    const KlPixels *pixels = &self->picture->pixels;
    const KlValue values[] = { { { size.width, size.height } },
                               { { KL_ENLARGE_SMOOTHLY } },
                               { { 0 } } };
    g_autoptr(KlBuffer) src = kl_buffer_upload(device, pixels, pixels->rect, NULL);
    g_autoptr(KlBuffer) dst = kl_buffer_new(device, kl_rect_of(size), pixels->format, NULL);
    KlJob job = {
        &kl_filter_scale, device, values, kl_image_size(self->picture), size, pixels->format,
        kl_rect_of(size), src,    dst
    };

    if (!src || !dst || !kl_filter_scale.run(&job, NULL))
        return NULL;
    for (int y = 0; y < size.height && sight != KL_SIGHT_PLAIN; y++) {
        for (int x = 0; x < size.width; x++)
            alter_pixel(&dst->pixels, x, y, sight);
    }
    return g_steal_pointer(&dst);
}

static const KlBuffer *get_sight(const KlTrial *self, KlSize size, KlSight sight)
{
    if (!self->sights[sight])
        self->sights[sight] = make_sight(self, size, sight);
    return self->sights[sight];
}

/* ---- Settings ---- */

static int index_of(const KlTrial *self, const char *id)
{
    return kl_model_param_index(self->search->filter, self->outline, id);
}

KlModelSettings kl_trial_settings(const KlTrial *self)
{
    return kl_model_settings(self->search->filter, self->outline, self->search->values);
}

int kl_trial_get(const KlTrial *self, const char *id)
{
    return index_of(self, id) < 0 ? 0 : (int)*self->search->values[index_of(self, id)].numbers;
}

gboolean kl_trial_is_open(const KlTrial *self, const char *id)
{
    return index_of(self, id) >= 0 && self->search->unsettled >> index_of(self, id) & 1;
}

gboolean kl_trial_is_given(const KlTrial *self, const char *id)
{
    return index_of(self, id) >= 0 && !kl_trial_is_open(self, id);
}

gboolean kl_trial_set(const KlTrial *self, const char *id, int choice)
{
    if (kl_trial_is_open(self, id))
        *self->search->values[index_of(self, id)].numbers = choice;
    return kl_trial_get(self, id) == choice;
}

gboolean kl_trial_set_output_range(const KlTrial *self, KlModelRange range)
{
    if (!kl_trial_is_open(self, "output-range"))
        return FALSE;
    kl_trial_set(self, "output-range", 0);

    KlLevels usual = kl_trial_settings(self).output_levels;

    kl_trial_set(self, "output-range", 1 + (int)range);

    KlLevels wanted = kl_trial_settings(self).output_levels;

    if (range != KL_RANGE_STRETCH && usual.scale[0] == wanted.scale[0] &&
        usual.offset[0] == wanted.offset[0])
        kl_trial_set(self, "output-range", 0);
    return TRUE;
}

/* ---- Runs ---- */

/* The model is to see all of the picture at once. */
static gboolean plan_course(const KlTrial *self, KlModelCourse *course)
{
    const KlSearch *search = self->search;
    KlValue values[KL_MAX_PARAMS];

    memcpy(values, search->values, search->filter->n_params * sizeof *values);
    if (index_of(self, "mode") >= 0)
        *values[index_of(self, "mode")].numbers = TRUE;
    if (index_of(self, "size") >= 0)
        *values[index_of(self, "size")].numbers = self->long_side;
    return !g_cancellable_is_cancelled(search->cancel) &&
           kl_model_course_init(
               course,
               &(KlJob){ search->filter, search->device, values, kl_image_size(self->picture) },
               NULL) &&
           course->settings.output->picture.channels <= MAX_CHANNELS;
}

static int element_over(const KlCanvasAxis *axis, int pixel, KlShape shape, int index)
{
    int element = (int)floor((pixel + 0.5) * axis->scale + axis->shift);

    return CLAMP(element, 0, shape.dims[index] - 1) *
           kl_shape_product(shape, index + 1, shape.rank);
}

static KlSamples *sample_output(const KlModelCourse *course, const KlTensor *output, KlSight sight)
{
    const KlPictureAxes *picture = &course->settings.output->picture;
    const KlCanvasAxis *axes = course->overview_canvas.axes;
    KlShape shape = output->shape;
    int stride = kl_shape_product(shape, picture->channel_axis + 1, shape.rank);
    KlSamples *self = samples_new(course->overview, picture->channels);

    for (int i = 0; i < self->points; i++) {
        KlRect at = pixel_of(self, i, course->overview, sight);
        const float *place = (const float *)output->data +
                             element_over(&axes[KL_ACROSS], at.x, shape, picture->axes[KL_ACROSS]) +
                             element_over(&axes[KL_DOWN], at.y, shape, picture->axes[KL_DOWN]);

        for (int c = 0; c < self->channels; c++)
            kl_samples_channel(self, c)[i] = isfinite(place[c * stride]) ? place[c * stride] : 0;
    }
    return self;
}

KlSamples *kl_trial_run(const KlTrial *self, KlSight sight)
{
    const KlSearch *search = self->search;
    KlModelCourse course;
    const KlBuffer *overview =
        plan_course(self, &course) ? get_sight(self, course.overview, sight) : NULL;
    KlJob job = { search->filter, search->device, .others = (const KlBuffer *[]){ overview },
                  .cancel = search->cancel };
    const KlTensor *output = overview ? kl_model_survey(&job, &course, NULL) : NULL;

    return output ? sample_output(&course, output, sight) : NULL;
}

KlSamples *kl_trial_input(const KlTrial *self, KlSight sight)
{
    KlModelCourse course;
    const KlBuffer *overview =
        plan_course(self, &course) ? get_sight(self, course.overview, sight) : NULL;

    return overview ? sample_pixels(&overview->pixels, sight) : NULL;
}
