/* The digit model, and what it makes of strokes or of a picture. */
#include "base/error.h"
#include "digits/digit-bench.h"
#include "engine/worker/worker-private.h"
#include "jobs/thumbnails.h"

#include <glib/gi18n-lib.h>
#include <math.h>

enum {
    MAX_SHOWN_CHANNELS = 64,
    /* A GPU does a heat map in one batch. A processor stops this often to hear of a moving pen. */
    CPU_HEAT_BATCH = 2
};

/* A comparison in the window times no batch that takes longer than this. */
#define BATCH_PATIENCE_MS 150.0

static KlModel *read_model(int fd, const char *folder, GError **error)
{
    if (fd < 0)
        return kl_digit_model_bundled(error);

    g_autoptr(GBytes) bytes = kl_worker_read_file(fd, error);

    return bytes ? kl_model_new(bytes, *folder ? folder : NULL, error) : NULL;
}

static gboolean check_model(const KlWorker *self, GError **error)
{
    return self->model || kl_fail(error, KL_ERROR_FILE, _("The model could not be loaded again"));
}

static void forget_model(KlLane *lane)
{
    g_clear_pointer(&lane->reader, kl_number_reader_free);
    g_clear_pointer(&lane->classifier, kl_classifier_free);
    lane->digit_record = (KlRecord){ 0 };
}

static gboolean load_model(KlRemote *remote, GDBusMethodInvocation *call, GUnixFDList *fds,
                           GVariant *file, const char *folder, int range)
{
    KlWorker *self = KL_WORKER(remote);
    g_autoptr(GError) error = NULL;
    /* Trying it on the CPU tells a model's own faults from those of a device. */
    g_autoptr(KlModel) model = read_model(kl_unpack_fd(fds, file), folder, &error);
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(KlClassifier) trial = model ? kl_classifier_new(model, range, cpu, &error) : NULL;

    if (!trial)
        return kl_worker_fail(self, call, error);
    forget_model(&self->main);
    forget_model(&self->opencl);
    g_clear_pointer(&self->model, kl_model_unref);
    self->model = g_steal_pointer(&model);
    self->range = range;
    kl_remote_complete_load_model(remote, call, NULL);
    return TRUE;
}

static gboolean open_digit(KlRemote *remote, GDBusMethodInvocation *call, GUnixFDList *fds,
                           GVariant *file, int side)
{
    KlWorker *self = KL_WORKER(remote);
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = kl_worker_read_file(kl_unpack_fd(fds, file), &error);
    g_autoptr(KlImage) picture = bytes ? kl_image_decode(bytes, &error) : NULL;
    g_autoptr(KlImage) shown =
        picture ? kl_thumbnail_plain(picture, (KlSize){ side, side }, &error) : NULL;

    if (!shown)
        return kl_worker_fail(self, call, error);
    g_clear_pointer(&self->writing, kl_writing_free);
    self->writing = kl_writing_find(picture);
    self->shown_scale = (double)MAX(shown->pixels.rect.width, shown->pixels.rect.height) /
                        MAX(picture->pixels.rect.width, picture->pixels.rect.height);
    kl_remote_complete_open_digit(remote, call, NULL, kl_pack_picture(&shown->pixels));
    return TRUE;
}

/* Each channel goes from its own least (or 0) to its own largest. */
static GVariant *pack_map(const KlTensor *layer)
{
    const float *values = layer->data;
    KlSize size = { layer->shape.dims[2], layer->shape.dims[1] };
    int channels = MIN(layer->shape.dims[0], MAX_SHOWN_CHANNELS);
    int count = size.width * size.height;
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
    return kl_pack_layer(&(KlLayerMaps){ channels, size, bytes });
}

static GVariant *pack_maps(const GPtrArray *maps)
{
    GVariant *layers[KL_MAX_SHOWN_LAYERS];
    int count = maps ? (int)MIN(maps->len, KL_MAX_SHOWN_LAYERS) : 0;

    for (int i = 0; i < count; i++)
        layers[i] = pack_map(maps->pdata[i]);
    return kl_pack_layers(layers, count);
}

static GVariant *pack_seen(const KlDigitImage *seen)
{
    guint8 bytes[KL_DIGIT_PIXELS];

    for (int p = 0; p < KL_DIGIT_PIXELS; p++)
        bytes[p] = (guint8)lroundf(CLAMP(seen->values[p], 0, 1) * 255);
    return kl_pack_layer(&(KlLayerMaps){ 1, { KL_DIGIT_SIDE, KL_DIGIT_SIDE }, bytes });
}

static KlLane *choose_lane(KlWorker *self)
{
    gboolean on_gpu =
        self->has_gpu && kl_choose_gpu(kl_record_estimate(&self->main.digit_record, 1),
                                       kl_record_estimate(&self->opencl.digit_record, 1),
                                       self->last_lane == &self->opencl);

    return self->last_lane = on_gpu ? &self->opencl : &self->main;
}

/* The lane to work on, with its classifier and its reader. */
static KlLane *prepare_lane(KlWorker *self, GError **error)
{
    if (!check_model(self, error) || !kl_worker_ensure_device(self, error))
        return NULL;

    KlLane *lane = choose_lane(self);

    if (!lane->classifier)
        lane->classifier = kl_classifier_new(self->model, self->range, lane->device, error);
    if (lane->classifier && !lane->reader)
        lane->reader = kl_number_reader_new(lane->classifier);
    return lane->reader ? lane : NULL;
}

/* Reads @strokes, or for NULL the picture. */
static gboolean read_number(KlWorker *self, KlLane *lane, const KlStrokes *strokes,
                            KlNumber *number, KlCost *cost, GError **error)
{
    KlNumberInput input = { strokes, strokes ? NULL : self->writing };
    guint64 runs_before = kl_classifier_count_runs(lane->classifier);
    KlPrediction nothing;

    if (!kl_number_reader_read(lane->reader, input, number, cost, error))
        return FALSE;
    /* The network runs all the same, to be warm for the first stroke. */
    if (number->count == 0)
        return kl_classifier_run(lane->classifier, &(KlDigitInput){ 0 }, 1, &nothing, cost, error);
    for (int i = 0; !strokes && i < number->count; i++) {
        KlDigitBox *box = &number->places[i].box;
        double scale = self->shown_scale;

        *box =
            (KlDigitBox){ box->x * scale, box->y * scale, box->width * scale, box->height * scale };
    }

    int runs = (int)(kl_classifier_count_runs(lane->classifier) - runs_before);

    if (runs > 0)
        kl_record_note(&lane->digit_record, kl_cost_total_ms(cost) / runs, 1);
    return TRUE;
}

/* What the network saw of @place, and unless @maps is NULL, what it made of that. */
static gboolean look_at(KlLane *lane, int place, KlDigitImage *seen, GPtrArray **maps,
                        GError **error)
{
    if (!kl_number_reader_focus(lane->reader, place, error) ||
        !kl_classifier_read_seen(lane->classifier, seen, error))
        return FALSE;
    if (maps)
        *maps = kl_classifier_read_maps(lane->classifier, error);
    return !maps || *maps;
}

static gboolean classify(KlRemote *remote, GDBusMethodInvocation *call, GVariant *drawing,
                         gboolean of_picture, int wanted, gboolean with_maps)
{
    static const char *const programs[] = { "digits", "nn", NULL };
    KlWorker *self = KL_WORKER(remote);
    g_autoptr(GError) error = NULL;
    KlLane *lane = prepare_lane(self, &error);
    g_autoptr(KlStrokes) strokes = of_picture ? NULL : kl_strokes_from_variant(drawing);
    KlNumber number = { 0 };
    KlCost cost = { 0 };

    if (!lane || !read_number(self, lane, strokes, &number, &cost, &error))
        return kl_worker_fail(self, call, error);

    int shown = wanted >= 0 && wanted < number.count ? wanted : number.newest;
    KlDigitImage seen = { 0 };
    g_autoptr(GPtrArray) maps = NULL;

    if (number.count > 0 && !look_at(lane, shown, &seen, with_maps ? &maps : NULL, &error))
        return kl_worker_fail(self, call, error);
    kl_worker_start_gpu(self, programs, 0);
    kl_remote_complete_classify(remote, call, kl_pack_number(&number), shown, pack_seen(&seen),
                                pack_maps(maps), kl_pack_cost(&cost),
                                kl_worker_pack_device(lane->device));
    return TRUE;
}

static gboolean explain(KlRemote *remote, GDBusMethodInvocation *call, GVariant *seen)
{
    KlWorker *self = KL_WORKER(remote);
    g_autoptr(GError) error = NULL;
    KlLane *lane = prepare_lane(self, &error);

    if (!lane)
        return kl_worker_fail(self, call, error);

    const KlDigitLevels *image = (const KlDigitLevels *)kl_unpack_layer(seen).values;
    int batch = kl_device_info(lane->device)->is_gpu ? KL_HEAT_MAX_IMAGES : CPU_HEAT_BATCH;
    g_autofree KlHeat *heat = g_new(KlHeat, 1);

    if (!kl_heat_measure(lane->classifier, image, batch, heat, self->cancel, &error))
        return kl_worker_fail(self, call, error);
    kl_remote_complete_explain(remote, call, kl_pack_heat(heat));
    return TRUE;
}

static gboolean measure_digits(KlRemote *remote, GDBusMethodInvocation *call, int batch,
                               const char *backend, int runs, gboolean check)
{
    KlWorker *self = KL_WORKER(remote);
    g_autoptr(GError) error = NULL;
    KlDevice *device =
        check_model(self, &error) ? kl_worker_bench_device(self, backend, &error) : NULL;
    KlDigitBenchOptions options = {
        .batch = batch,
        /* One image is over so soon that a few runs would be mostly noise. */
        .runs = batch == 1 ? runs * 5 : runs,
        .check = check,
        .patience_ms = BATCH_PATIENCE_MS,
    };
    KlBenchResult result;

    if (!device || !kl_digit_bench_run(self->model, self->range, device, &options, &result, &error))
        return kl_worker_fail(self, call, error);
    kl_remote_complete_measure_digits(remote, call, kl_pack_bench_result(&result));
    return TRUE;
}

void kl_worker_handle_digits(KlRemoteIface *iface)
{
    iface->handle_load_model = load_model;
    iface->handle_open_digit = open_digit;
    iface->handle_classify = classify;
    iface->handle_explain = explain;
    iface->handle_measure_digits = measure_digits;
}
