#include "digits/classifier.h"

#include "base/error.h"
#include "digits/draw.h"
#include "digits/painter.h"
#include "nn/plan.h"

#include <glib/gi18n-lib.h>
#include <math.h>

enum {
    SHOWN_LAYERS = 2,
    ANSWER_FLOATS = KL_N_DIGITS + 1, /* the scores, and the probability of none */
    /* The memory for one batch. A processor is fastest while that fits its cache; a GPU needs much
     * work in each launch. */
    CPU_BATCH_BYTES = 16 << 20,
    GPU_BATCH_BYTES = 1 << 30,
};

/* A plan, and the memory around it. */
typedef struct {
    KlPlan *plan;
    int runs;
    int capacity;     /* in images */
    float *answers;   /* on the host */
    KlTensor *scores; /* only on OpenCL */
} Batch;

struct KlClassifier {
    KlModel *model;
    KlDevice *device;
    KlPainter *painter; /* only on OpenCL */
    float scale, offset;
    KlShape shape;     /* of one run's input */
    int output;        /* which one has the scores */
    int needs_softmax; /* an int, as the kernel takes it */
    gboolean cannot_batch;
    Batch single, many;
    gboolean knows_none;
    guint64 n_runs;
};

static void batch_clear(Batch *batch)
{
    g_clear_pointer(&batch->plan, kl_plan_unref);
    kl_tensor_unref(batch->scores);
    g_free(batch->answers);
    *batch = (Batch){ 0 };
}

static gboolean batch_init(KlClassifier *self, Batch *batch, int runs, GError **error)
{
    KlPlanOptions options = { .batch = runs, .feature_maps = runs == 1 ? SHOWN_LAYERS : 0 };

    batch_clear(batch);
    batch->plan =
        kl_plan_new(self->model, self->device, &(KlPlanInput){ self->shape }, &options, error);
    if (!batch->plan)
        return FALSE;
    batch->capacity = runs * (kl_shape_elements(self->shape) / KL_DIGIT_PIXELS);
    batch->answers = g_try_new(float, (gsize)batch->capacity *ANSWER_FLOATS);
    if (!batch->answers)
        return kl_fail(error, KL_ERROR_TOO_LARGE, _("There is not enough memory for the model"));
    if (self->painter)
        batch->scores = kl_tensor_new(self->device, KL_TENSOR_FLOAT,
                                      KL_SHAPE(batch->capacity, ANSWER_FLOATS), error);
    /* A batch that is not full still computes its spare places, so they must hold numbers. */
    if ((self->painter && !batch->scores) || !kl_tensor_zero(kl_plan_input(batch->plan, 0), error))
        return FALSE;
    batch->runs = runs;
    return TRUE;
}

/* The batch that does @count images in equal parts, each as large as suits the device. */
static Batch *choose_batch(KlClassifier *self, int count, GError **error)
{
    const KlDeviceInfo *info = kl_device_info(self->device);
    gsize room =
        MIN(info->is_gpu ? GPU_BATCH_BYTES : CPU_BATCH_BYTES, info->limits.max_buffer_bytes);
    int most = (int)CLAMP(room / kl_plan_size_bytes(self->single.plan), 1, G_MAXUINT16);
    int needed = kl_ceil_div(count, self->single.capacity);
    int runs = kl_ceil_div(needed, kl_ceil_div(needed, most));
    g_autoptr(GError) cause = NULL;

    if (runs == 1 || self->cannot_batch)
        return &self->single;
    if (self->many.runs == runs || batch_init(self, &self->many, runs, &cause))
        return &self->many;
    self->cannot_batch = !g_error_matches(cause, KL_ERROR, KL_ERROR_DEVICE);
    if (self->cannot_batch)
        return &self->single;
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

static void fill_on_host(KlClassifier *self, Batch *batch, const KlDigitInput *inputs, int count)
{
    KlDigitImage *images = kl_plan_input(batch->plan, 0)->data;
    float scale = self->scale;
    float offset = self->offset;

    for (int i = 0; i < count; i++) {
        if (inputs[i].levels)
            kl_levels_draw(inputs[i].levels, &images[i]);
        else if (inputs[i].strokes)
            kl_strokes_draw(inputs[i].strokes, &images[i]);
        else
            kl_ink_draw(inputs[i].ink, &images[i]);
        for (int p = 0; scale != 1 && p < KL_DIGIT_PIXELS; p++)
            images[i].values[p] = images[i].values[p] * scale + offset;
    }
}

/* Paints the first of @inputs, and those after it that can share its transfer and its launch: more
 * drawings, or the next images of an array. Sets @n to how many that makes. */
static gboolean paint_some(KlPainter *painter, const KlDigitInput *inputs, int count,
                           KlPaintTarget target, int *n, GError **error)
{
    *n = 1;
    if (inputs->levels) {
        while (*n < count && inputs[*n].levels == inputs[*n - 1].levels + 1)
            ++*n;
        return kl_painter_draw_levels(painter, inputs->levels, *n, target, error);
    }
    if (!inputs->strokes)
        return kl_painter_draw_ink(painter, inputs->ink, target, error);

    g_autofree const KlStrokes **drawings = g_new(const KlStrokes *, count);

    for (*n = 0; *n < count && inputs[*n].strokes; ++*n)
        drawings[*n] = inputs[*n].strokes;
    return kl_painter_draw_strokes(painter, drawings, *n, target, error);
}

static gboolean fill(KlClassifier *self, Batch *batch, const KlDigitInput *inputs, int count,
                     GError **error)
{
    KlPaintTarget target = { kl_plan_input(batch->plan, 0)->memory, 0, self->scale, self->offset };

    if (!self->painter) {
        fill_on_host(self, batch, inputs, count);
        return TRUE;
    }
    for (int n = 0; target.index < count; target.index += n) {
        if (!paint_some(self->painter, inputs + target.index, count - target.index, target, &n,
                        error))
            return FALSE;
    }
    return TRUE;
}

/* As kernels/digits/scores.cl. The softmax of log-probabilities is the probabilities, so those need
 * no case of their own. */
static void make_scores(const float *outputs, float *answer, gboolean softmax)
{
    float most = -INFINITY;
    float sum = 0;

    for (int d = 0; d < KL_N_DIGITS; d++)
        most = fmaxf(most, outputs[d]);
    for (int d = 0; d < KL_N_DIGITS; d++) {
        answer[d] = softmax ? expf(outputs[d] - most) : outputs[d];
        sum += answer[d];
    }
    for (int d = 0; d < KL_N_DIGITS; d++)
        answer[d] /= sum;
    answer[KL_N_DIGITS] = 1 / (1 + sum * expf(most));
}

static gboolean compute(KlClassifier *self, Batch *batch, int count, GError **error)
{
    const KlTensor *output = kl_plan_output(batch->plan, self->output);
    KlLaunch launch = { .kernel = "make_scores", .items = { count, 1 }, .program = "digits" };

    if (!kl_plan_run(batch->plan, error))
        return FALSE;
    if (self->painter)
        return kl_cl_run(kl_device_cl(self->device), &launch, error, KL_ARG(output->memory),
                         KL_ARG(batch->scores->memory), KL_ARG(count), KL_ARG(self->needs_softmax));
    for (int i = 0; i < count; i++)
        make_scores((const float *)output->data + i * KL_N_DIGITS,
                    batch->answers + i * ANSWER_FLOATS, self->needs_softmax);
    return TRUE;
}

static gboolean is_blank(const KlDigitInput *input)
{
    static const KlDigitLevels paper;

    if (input->levels)
        return memcmp(input->levels, &paper, sizeof paper) == 0;
    return !input->ink && (!input->strokes || input->strokes->count == 0);
}

static gboolean collect(KlClassifier *self, Batch *batch, const KlDigitInput *inputs, int count,
                        KlPrediction *predictions, GError **error)
{
    /* This comes first because a GPU is still at work. */
    for (int i = 0; i < count; i++)
        predictions[i] = (KlPrediction){ is_blank(&inputs[i]) ? KL_NO_DIGIT : 0 };
    /* A read alone is quicker for one image, but a driver may spin a core while it waits. */
    if (batch->runs > 1 && !kl_device_finish(self->device, error))
        return FALSE;
    if (batch->scores &&
        !kl_tensor_read(batch->scores, batch->answers, count * ANSWER_FLOATS, error))
        return FALSE;
    for (int i = 0; i < count; i++) {
        KlPrediction *prediction = &predictions[i];
        const float *answer = batch->answers + i * ANSWER_FLOATS;

        if (prediction->digit == KL_NO_DIGIT)
            continue;
        memcpy(prediction->scores, answer, sizeof prediction->scores);
        prediction->none = self->knows_none ? answer[KL_N_DIGITS] : 0;
        for (int d = 0; d < KL_N_DIGITS; d++) {
            if (!isfinite(prediction->scores[d]))
                return kl_fail(error, KL_ERROR_FILE, _("The model’s scores are not numbers"));
            if (prediction->scores[d] > prediction->scores[prediction->digit])
                prediction->digit = d;
        }
    }
    return TRUE;
}

/* Adds the time since *@start_ms to @part, unless that is NULL. */
static gboolean lap(KlClassifier *self, double *start_ms, double *part, GError **error)
{
    if (!part)
        return TRUE;
    if (!kl_device_finish(self->device, error))
        return FALSE;

    double now_ms = kl_device_now_ms(self->device);

    *part += now_ms - *start_ms;
    *start_ms = now_ms;
    return TRUE;
}

gboolean kl_classifier_run(KlClassifier *self, const KlDigitInput *inputs, int count,
                           KlPrediction *predictions, KlCost *cost, GError **error)
{
    Batch *batch = choose_batch(self, count, error);
    double *computing = cost ? &cost->compute_ms : NULL;
    double *uploading = cost && self->painter ? &cost->upload_ms : computing;
    double *downloading = cost && self->painter ? &cost->download_ms : computing;
    double start_ms = kl_device_now_ms(self->device);

    self->n_runs++;
    if (cost)
        *cost = (KlCost){ 0 };
    for (int first = 0; batch && first < count; first += batch->capacity) {
        int n = MIN(batch->capacity, count - first);

        if (!fill(self, batch, inputs + first, n, error) ||
            !lap(self, &start_ms, uploading, error) || !compute(self, batch, n, error) ||
            !lap(self, &start_ms, computing, error) ||
            !collect(self, batch, inputs + first, n, predictions + first, error) ||
            !lap(self, &start_ms, downloading, error))
            return FALSE;
    }
    return batch != NULL;
}

guint64 kl_classifier_count_runs(const KlClassifier *self)
{
    return self->n_runs;
}

static gboolean find_output(KlClassifier *self, GError **error)
{
    for (; self->output < kl_model_n_outputs(self->model); self->output++) {
        const KlTensor *output = kl_plan_output(self->single.plan, self->output);

        if (output->type == KL_TENSOR_FLOAT &&
            kl_shape_elements(output->shape) == self->single.capacity * KL_N_DIGITS)
            return TRUE;
    }

    g_autofree char *shape = kl_shape_to_string(kl_plan_output(self->single.plan, 0)->shape);

    return kl_fail(error, KL_ERROR_FILE,
                   _("Not a digit model: its output is %s, not ten scores for each image"), shape);
}

/* The last operator usually tells whether the outputs are probabilities already. But a graph can
 * get there in other ways, so we also try it: no logits stay positive and add up to one. */
static gboolean find_kind_of_output(KlClassifier *self, GError **error)
{
    const char *last = kl_model_output_operator(self->model, self->output);

    self->knows_none = self->needs_softmax =
        g_str_equal(kl_model_output(self->model, self->output)->name, KL_ODDS_AGAINST_NONE);
    if (g_strcmp0(last, "Softmax") == 0 || g_strcmp0(last, "Sigmoid") == 0)
        return TRUE;
    for (int period = 3; period <= 7 && !self->needs_softmax; period += 2) {
        KlDigitLevels stripes;
        float values[KL_N_DIGITS];
        float sum = 0;

        for (int p = 0; p < KL_DIGIT_PIXELS; p++)
            stripes.values[p] = p % period == 0 ? 255 : 0;
        if (!fill(self, &self->single, &(KlDigitInput){ .levels = &stripes }, 1, error) ||
            !kl_plan_run(self->single.plan, error) ||
            !kl_tensor_read(kl_plan_output(self->single.plan, self->output), values, KL_N_DIGITS,
                            error))
            return FALSE;
        for (int d = 0; d < KL_N_DIGITS; d++)
            sum += values[d] >= 0 ? values[d] : INFINITY;
        self->needs_softmax = !(fabsf(sum - 1) < 1e-3f);
    }
    return TRUE;
}

KlClassifier *kl_classifier_new(KlModel *model, KlInputRange range, KlDevice *device,
                                GError **error)
{
    g_autoptr(KlClassifier) self = g_new0(KlClassifier, 1);

    self->model = kl_model_ref(model);
    self->device = device;
    self->scale = kl_input_range_scale(range);
    self->offset = kl_input_range_offset(range);
    if (!kl_digit_model_input_shape(model, &self->shape, error))
        return NULL;
    if (kl_device_cl(device)) {
        self->painter = kl_painter_new(kl_device_cl(device), error);
        if (!self->painter)
            return NULL;
    }
    if (!batch_init(self, &self->single, 1, error) || !find_output(self, error) ||
        !find_kind_of_output(self, error))
        return NULL;
    return g_steal_pointer(&self);
}

void kl_classifier_free(KlClassifier *self)
{
    batch_clear(&self->single);
    batch_clear(&self->many);
    g_clear_pointer(&self->painter, kl_painter_free);
    kl_model_unref(self->model);
    g_free(self);
}

gboolean kl_classifier_read_seen(KlClassifier *self, KlDigitImage *image, GError **error)
{
    if (!kl_tensor_read(kl_plan_input(self->single.plan, 0), image->values, KL_DIGIT_PIXELS, error))
        return FALSE;
    for (int p = 0; p < KL_DIGIT_PIXELS; p++)
        image->values[p] = (image->values[p] - self->offset) / self->scale;
    return TRUE;
}

GPtrArray *kl_classifier_read_maps(KlClassifier *self, GError **error)
{
    g_autoptr(GPtrArray) maps = g_ptr_array_new_with_free_func((GDestroyNotify)kl_tensor_unref);

    for (int i = 0; i < kl_plan_n_feature_maps(self->single.plan); i++) {
        const KlTensor *layer = kl_plan_feature_map(self->single.plan, i);
        const int *dims = layer->shape.dims;

        if (layer->shape.rank != 4 || kl_shape_elements(layer->shape) == 0)
            continue;

        KlTensor *first =
            kl_tensor_new(NULL, KL_TENSOR_FLOAT, KL_SHAPE(dims[1], dims[2], dims[3]), error);

        if (!first)
            return NULL;
        g_ptr_array_add(maps, first);
        if (!kl_tensor_read(layer, first->data, kl_shape_elements(first->shape), error))
            return NULL;
    }
    return g_steal_pointer(&maps);
}
