#include "codecs/codec.h"
#include "digits/digit-bench.h"
#include "engine/worker/worker-private.h"
#include "jobs/thumbnails.h"

#include <math.h>

enum {
    MAX_SHOWN_CHANNELS = 64
};

/* A comparison in the window times no batch that takes longer than this. */
#define BATCH_PATIENCE_MS 150.0

static KlModel *read_model(const KlCall *call, const char *folder, GError **error)
{
    if (call->fd < 0)
        return kl_digit_model_bundled(error);

    g_autoptr(GBytes) bytes = kl_call_read_file(call, error);

    return bytes ? kl_model_new(bytes, *folder ? folder : NULL, error) : NULL;
}

static void forget_model(KlLane *lane)
{
    g_clear_pointer(&lane->classifier, kl_classifier_free);
    lane->digit_record = (KlRecord){ 0 };
}

GVariant *kl_worker_load_model(KlWorker *self, const KlCall *call, GError **error)
{
    const char *folder = NULL;
    int range = 0;

    g_variant_get(call->args, "(^&ayi)", &folder, &range);

    /* Trying it on the CPU tells a model's own faults from those of a device. */
    g_autoptr(KlModel) model = read_model(call, folder, error);
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(KlClassifier) trial = model ? kl_classifier_new(model, range, cpu, error) : NULL;

    if (!trial)
        return NULL;
    forget_model(&self->main);
    forget_model(&self->opencl);
    g_clear_pointer(&self->model, kl_model_unref);
    self->model = g_steal_pointer(&model);
    self->range = range;
    return g_variant_new("()");
}

GVariant *kl_worker_open_digit(KlWorker *self, const KlCall *call, GError **error)
{
    g_autoptr(GBytes) bytes = kl_call_read_file(call, error);
    g_autoptr(KlImage) picture = bytes ? kl_image_decode(bytes, error) : NULL;
    int side = 0;

    g_variant_get(call->args, "(i)", &side);

    g_autoptr(KlImage) shown =
        picture ? kl_thumbnail_plain(picture, (KlSize){ side, side }, error) : NULL;

    if (!shown)
        return NULL;
    g_clear_pointer(&self->ink, kl_ink_free);
    self->ink = kl_ink_find(picture);
    return g_variant_new("(@*)", kl_pack_picture(&shown->pixels));
}

/* Each of @channels planes of @count values, from its own least (or 0) to its own largest. */
static GVariant *pack_planes(const float *values, int channels, int count)
{
    g_autofree guint8 *bytes = g_malloc_n(channels, count);

    for (int c = 0; c < channels; c++) {
        const float *plane = values + (gsize)c * count;
        float least = 0;
        float most = 1e-6f;

        for (int i = 0; i < count; i++) {
            least = fminf(least, plane[i]);
            most = fmaxf(most, plane[i]);
        }
        for (int i = 0; i < count; i++)
            bytes[(gsize)c * count + i] =
                (guint8)fmaxf((plane[i] - least) / (most - least) * 255 + 0.5f, 0);
    }
    return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, bytes, (gsize)channels * count, 1);
}

static GVariant *pack_maps(const GPtrArray *maps)
{
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(iiiay)"));

    for (guint i = 0; maps && i < maps->len; i++) {
        const KlTensor *layer = maps->pdata[i];
        const int *dims = layer->shape.dims;
        int channels = MIN(dims[0], MAX_SHOWN_CHANNELS);

        g_variant_builder_add(&list, "(iii@ay)", channels, dims[1], dims[2],
                              pack_planes(layer->data, channels, dims[1] * dims[2]));
    }
    return g_variant_builder_end(&list);
}

static KlLane *choose_lane(KlWorker *self)
{
    gboolean on_gpu =
        self->has_gpu && kl_choose_gpu(kl_record_estimate(&self->main.digit_record, 1),
                                       kl_record_estimate(&self->opencl.digit_record, 1),
                                       self->last_lane == &self->opencl);

    return self->last_lane = on_gpu ? &self->opencl : &self->main;
}

GVariant *kl_worker_classify(KlWorker *self, const KlCall *call, GError **error)
{
    static const char *const programs[] = { "digits", "nn", NULL };
    g_autoptr(GVariant) packed = NULL;
    gboolean of_picture = FALSE;
    gboolean with_maps = FALSE;

    g_variant_get(call->args, "(@*bb)", &packed, &of_picture, &with_maps);
    if (!kl_worker_ensure_device(self, error))
        return NULL;

    KlLane *lane = choose_lane(self);

    if (!lane->classifier)
        lane->classifier = kl_classifier_new(self->model, self->range, lane->device, error);

    g_autoptr(KlStrokes) strokes = kl_strokes_from_variant(packed);
    KlDigitInput input = { of_picture ? NULL : strokes, of_picture ? self->ink : NULL };
    KlPrediction prediction;
    KlDigitImage seen;
    KlCost cost;

    if (!lane->classifier ||
        !kl_classifier_run(lane->classifier, &input, 1, &prediction, &cost, error) ||
        !kl_classifier_read_seen(lane->classifier, &seen, error))
        return NULL;
    if (prediction.digit != KL_NO_DIGIT)
        kl_record_note(&lane->digit_record, kl_cost_total_ms(&cost), 1);

    g_autoptr(GPtrArray) maps = with_maps ? kl_classifier_read_maps(lane->classifier, error) : NULL;
    double scores[KL_N_DIGITS];
    guint8 seen_bytes[KL_DIGIT_PIXELS];

    if (with_maps && !maps)
        return NULL;
    for (int d = 0; d < KL_N_DIGITS; d++)
        scores[d] = prediction.scores[d];
    for (int p = 0; p < KL_DIGIT_PIXELS; p++)
        seen_bytes[p] = (guint8)lroundf(CLAMP(seen.values[p], 0, 1) * 255);
    kl_worker_start_gpu(self, programs, 0);
    return g_variant_new(
        "(i@ad@ay@*(ddd)@*)", prediction.digit,
        g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, scores, KL_N_DIGITS, sizeof *scores),
        g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, seen_bytes, KL_DIGIT_PIXELS, 1),
        pack_maps(maps), cost.upload_ms, cost.compute_ms, cost.download_ms,
        kl_worker_pack_device(lane->device));
}

GVariant *kl_worker_measure_digits(KlWorker *self, const KlCall *call, GError **error)
{
    KlDigitBenchOptions options = { .patience_ms = BATCH_PATIENCE_MS };
    const char *backend = NULL;
    KlBenchResult result;

    g_variant_get(call->args, "(i&sib)", &options.batch, &backend, &options.runs, &options.check);
    /* One image is over so soon that a few runs would be mostly noise. */
    if (options.batch == 1)
        options.runs *= 5;

    KlDevice *device = kl_worker_bench_device(self, backend, error);

    if (!device || !kl_digit_bench_run(self->model, self->range, device, &options, &result, error))
        return NULL;
    return g_variant_new("(@*)", kl_pack_bench_result(&result));
}
