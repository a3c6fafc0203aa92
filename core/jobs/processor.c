#include "jobs/processor.h"

#include "base/clock.h"
#include "base/error.h"
#include "compute/chooser.h"
#include "compute/gpu-start.h"
#include "jobs/rehearsal.h"

#include <glib/gi18n-lib.h>
#include <pthread.h>

/* A driver's start and a first build, and what the bus carries there and back. */
#define GPU_START_MS 1000.0
#define ROUND_TRIP_BYTES_PER_MS 4e6

/* Nobody knows how long a script will take. One that has had this long is worth a bet: if it is
 * done before the GPU is ready, little is lost. */
#define SLOW_SCRIPT_MS (GPU_START_MS / 10)

enum {
    AUDITION_SIDE = 2048,
};

static const KlBackend cpu = { KL_BACKEND_CPU };

/* What a GPU is timed on as it starts. */
typedef struct {
    KlRecipe *recipe;
    KlImage *cutting;
    double enlargement; /* the pixels of the result for one of the source */
    double ms_per_pixel;
} Audition;

struct KlProcessor {
    pthread_mutex_t turn; /* a POSIX lock, which ThreadSanitizer can see */
    KlDevice *device;
    KlDevice *standby;               /* under auto, the other of the CPU and a GPU that is ready */
    KlRecord cpu_record, gpu_record; /* for a pixel of a result */
    gboolean automatic, tried_gpu;
    double imitated_ms_per_pixel;
    KlGpuStart *gpu_start;
    const Audition *audition; /* which that owns */
    int cpu_pieces;
    double least_ms_per_pixel; /* among those */
    const KlWatch *watch;
    char *notice;
};

/* One piece on the CPU under auto, which a GPU may overtake. */
typedef struct {
    KlProcessor *processor;
    const KlOrder *order;
    KlWatch watch; /* the user's */
    double start_ms;
    GCancellable *cancel;
    gboolean overtaken;
} Attempt;

KlProcessor *kl_processor_new_with(KlBackend backend, KlProcessorOptions options, GError **error)
{
    KlProcessor self = {
        PTHREAD_MUTEX_INITIALIZER,
        options.device,
        .automatic = backend.kind == KL_BACKEND_AUTO,
        .tried_gpu = options.device != NULL,
        .imitated_ms_per_pixel = options.gpu_ms_per_pixel,
    };

    if (!self.device)
        self.device = kl_device_new(self.automatic ? cpu : backend, NULL, error);
    return self.device ? g_memdup2(&self, sizeof self) : NULL;
}

void kl_processor_free(KlProcessor *self)
{
    g_clear_pointer(&self->gpu_start, kl_gpu_start_free);
    g_clear_pointer(&self->standby, kl_device_free);
    kl_device_free(self->device);
    g_free(self->notice);
    g_free(self);
}

/* Takes @device. */
static void go_on_with(KlProcessor *self, KlDevice *device)
{
    g_clear_pointer(&self->standby, kl_device_free);
    kl_device_free(self->device);
    self->device = device;
    self->tried_gpu = TRUE;
}

void kl_processor_allow_fallback(KlProcessor *self)
{
    if (kl_device_cl(self->device))
        self->automatic = self->tried_gpu = TRUE;
}

gboolean kl_processor_is_starting_gpu(KlProcessor *self)
{
    return self->gpu_start && !kl_gpu_start_is_over(self->gpu_start);
}

void kl_processor_set_watch(KlProcessor *self, const KlWatch *watch)
{
    self->watch = watch;
}

gboolean kl_filter_check_opencl(const KlFilter *filter, GError **error)
{
    g_autofree char *name = g_filename_display_name(filter->id);

    return kl_cl_devices()->len > 0 || kl_fail(error, KL_ERROR_DEVICE, _("%s needs OpenCL. %s"),
                                               name, kl_cl_install_advice(FALSE));
}

KlDevice *kl_device_new_for_filter(const KlFilter *filter, GError **error)
{
    if (!kl_filter_check_opencl(filter, error))
        return NULL;
    return kl_device_new((KlBackend){ KL_BACKEND_OPENCL, KL_BEST_DEVICE }, NULL, error);
}

gboolean kl_processor_prepare(KlProcessor *self, const KlRecipe *recipe, GError **error)
{
    const KlFilter *filter = kl_recipe_opencl_filter(recipe);

    if (!self->automatic)
        return kl_recipe_check_backend(recipe, kl_device_info(self->device)->backend, error);
    if (!filter || kl_device_cl(self->device))
        return TRUE;

    KlDevice *device = kl_device_new_for_filter(filter, error);

    if (device)
        go_on_with(self, device);
    return device != NULL;
}

char *kl_fallback_notice(const GError *cause)
{
    return g_strdup_printf(_("Using the CPU instead: %s"), cause->message);
}

static void set_notice(KlProcessor *self, const GError *cause)
{
    g_free(self->notice);
    self->notice = kl_fallback_notice(cause);
}

/* Puts the GPU on standby, if its start has just ended well. */
static void take_gpu(KlProcessor *self)
{
    g_autoptr(GError) error = NULL;

    if (!self->gpu_start || !kl_gpu_start_is_over(self->gpu_start))
        return;
    self->standby = kl_gpu_start_take(self->gpu_start, &error);
    for (int run = 0; run < 2; run++) /* it has been warmed up */
        kl_record_note(&self->gpu_record,
                       self->imitated_ms_per_pixel > 0 ? self->imitated_ms_per_pixel
                                                       : self->audition->ms_per_pixel,
                       1);
    g_clear_pointer(&self->gpu_start, kl_gpu_start_free);
    if (g_error_matches(error, KL_ERROR, KL_ERROR_DEVICE))
        set_notice(self, error);
}

static double pixels_of(const KlOrder *order)
{
    return (double)kl_rect_pixels(order->out->rect);
}

/* Whether the one on standby should do @order, for which the CPU would need @cpu_time. */
static gboolean should_swap(const KlProcessor *self, const KlOrder *order, KlEstimate cpu_time)
{
    gboolean on_gpu = kl_device_cl(self->device) != NULL;
    KlEstimate gpu_time = kl_record_estimate(&self->gpu_record, pixels_of(order));

    return self->standby && kl_choose_gpu(cpu_time, gpu_time, on_gpu) != on_gpu;
}

static void swap(KlProcessor *self)
{
    KlDevice *other = self->standby;

    self->standby = self->device;
    self->device = other;
}

static gboolean audition(KlDevice *gpu, void *data, GError **error)
{
    Audition *self = data;
    KlEstimate estimate = { 0 };
    gboolean done = kl_rehearse(gpu, self->cutting, self->recipe, TRUE, &estimate, error);

    self->ms_per_pixel =
        estimate.ms / (double)kl_rect_pixels(self->cutting->pixels.rect) / self->enlargement;
    return done;
}

static void free_audition(void *data)
{
    Audition *self = data;

    g_array_unref(self->recipe);
    kl_image_unref(self->cutting);
    g_free(self);
}

static void start_gpu_if(const Attempt *attempt, gboolean worthwhile)
{
    KlProcessor *self = attempt->processor;

    if (self->tried_gpu || !(worthwhile || self->imitated_ms_per_pixel > 0))
        return;
    self->tried_gpu = TRUE;

    const KlOrder *order = attempt->order;
    const KlPixels *source = &order->source->pixels;
    KlImage *cutting =
        kl_pixels_cut_middle(&order->part, (KlSize){ AUDITION_SIDE, AUDITION_SIDE }, NULL);

    if (!cutting)
        return;

    g_autoptr(KlGraph) graph = kl_graph_new(order->recipe, source, NULL, NULL);
    Audition *trial = g_new(Audition, 1);

    *trial = (Audition){ kl_recipe_copy(order->recipe), cutting,
                         (double)kl_rect_pixels(kl_rect_of(graph->result->plan.size)) /
                             (double)kl_rect_pixels(source->rect) };
    self->audition = trial;
    self->gpu_start = kl_gpu_start_new(
        (KlGpuErrand){ audition, NULL, trial, free_audition, self->imitated_ms_per_pixel > 0 });
}

/* The most that a GPU could have saved on this piece so far. */
static double saving_ms(const Attempt *attempt)
{
    return kl_now_ms() - attempt->start_ms -
           (double)kl_pixels_size_bytes(attempt->order->out) / ROUND_TRIP_BYTES_PER_MS;
}

/* In a batch, other threads decode and encode meanwhile. That hides a GPU's transfers, and it makes
 * most pieces wait for a core, which no GPU would save. So the quickest counts, and the less there
 * is to gain, the more pieces must have been seen. */
static gboolean batch_repays_gpu(const Attempt *attempt)
{
    KlProcessor *self = attempt->processor;
    double pixels = pixels_of(attempt->order);
    double each_ms = kl_now_ms() - attempt->start_ms;

    if (self->cpu_pieces++ > 0)
        each_ms = MIN(each_ms, self->least_ms_per_pixel * pixels);
    self->least_ms_per_pixel = each_ms / pixels;
    return each_ms * (self->cpu_pieces - 1) > GPU_START_MS / 4 &&
           each_ms * attempt->order->later_pieces > GPU_START_MS;
}

/* What has outlasted its estimate may well take as long again. */
static KlEstimate time_left(const Attempt *attempt)
{
    double so_far_ms = kl_now_ms() - attempt->start_ms;
    double whole_ms =
        kl_record_estimate(&attempt->processor->cpu_record, pixels_of(attempt->order)).ms;

    return (KlEstimate){ whole_ms > so_far_ms ? whole_ms - so_far_ms : so_far_ms };
}

static void on_stage(const KlFilter *filter, KlPacing pacing, void *data)
{
    const KlWatch *watch = &((Attempt *)data)->watch;

    if (watch->stage)
        watch->stage(filter, pacing, watch->kernels.data);
}

static void on_piece_begun(const KlFilter *filter, const char *kernel, void *data)
{
    const KlKernelWatch *watch = &((Attempt *)data)->watch.kernels;

    if (watch->begin)
        watch->begin(filter, kernel, watch->data);
}

static void on_piece_ended(const KlFilter *filter, const char *kernel, double elapsed_ms,
                           void *data)
{
    Attempt *attempt = data;
    const KlKernelWatch *watch = &attempt->watch.kernels;

    start_gpu_if(attempt, saving_ms(attempt) > SLOW_SCRIPT_MS);
    if (watch->end)
        watch->end(filter, kernel, elapsed_ms, watch->data);
    take_gpu(attempt->processor);
    if (!attempt->overtaken &&
        should_swap(attempt->processor, attempt->order, time_left(attempt))) {
        attempt->overtaken = TRUE;
        g_cancellable_cancel(attempt->cancel);
    }
}

static void on_heard(const KlFilter *filter, const KlNews *news, void *data)
{
    const KlKernelWatch *watch = &((Attempt *)data)->watch.kernels;

    if (watch->heard)
        watch->heard(filter, news, watch->data);
}

static gboolean render_once(KlProcessor *self, const KlOrder *order, const KlWatch *watch,
                            const KlProgress *progress, GError **error)
{
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(self->device, order->source);
    KlRecord *record = kl_device_cl(self->device) ? &self->gpu_record : &self->cpu_record;
    double start_ms = kl_device_now_ms(self->device);

    kl_pipeline_set_part(pipeline, &order->part);
    kl_pipeline_set_watch(pipeline, watch);
    if (!kl_pipeline_render(pipeline, order->recipe, order->out, progress, NULL, error))
        return FALSE;
    kl_record_note(record, kl_device_now_ms(self->device) - start_ms, pixels_of(order));
    return TRUE;
}

/* Starts a GPU if that seems worthwhile. If one takes over meanwhile, this is cancelled. */
static gboolean attempt_on_cpu(KlProcessor *self, const KlOrder *order, const KlProgress *progress,
                               GError **error)
{
    g_autoptr(GCancellable) cancel = g_cancellable_new();
    KlWatch theirs = self->watch ? *self->watch : (KlWatch){ 0 };
    Attempt attempt = { self, order, theirs, kl_now_ms(), cancel };
    KlWatch watch = { { on_piece_begun, on_piece_ended, &attempt, on_heard }, on_stage };
    KlProgress ours = kl_progress_part(progress, 0, 1);
    GCancellable *outer = ours.cancel;
    gulong link =
        outer ? g_cancellable_connect(outer, G_CALLBACK(kl_pass_cancel_on), cancel, NULL) : 0;

    ours.cancel = cancel;

    gboolean done = render_once(self, order, &watch, &ours, error);

    g_cancellable_disconnect(outer, link);
    if (attempt.overtaken && !done) {
        /* It would have taken longer still. */
        kl_record_note(&self->cpu_record, 2 * (kl_now_ms() - attempt.start_ms), pixels_of(order));
        swap(self);
    }
    if (done)
        start_gpu_if(&attempt, batch_repays_gpu(&attempt));
    return done;
}

static gboolean render_auto(KlProcessor *self, const KlOrder *order, const KlProgress *progress,
                            GError **error)
{
    gboolean needs_opencl = kl_recipe_opencl_filter(order->recipe) != NULL;
    g_autoptr(GError) cause = NULL;
    gboolean done = FALSE;

    take_gpu(self);
    if (!needs_opencl &&
        should_swap(self, order, kl_record_estimate(&self->cpu_record, pixels_of(order))))
        swap(self);
    if (!kl_device_cl(self->device))
        done = attempt_on_cpu(self, order, progress, &cause);
    if (!done && kl_device_cl(self->device)) {
        g_clear_error(&cause);
        done = render_once(self, order, self->watch, progress, &cause);
        if (g_error_matches(cause, KL_ERROR, KL_ERROR_DEVICE) && !needs_opencl) {
            set_notice(self, cause);
            go_on_with(self, kl_device_new(cpu, NULL, NULL));
            return render_once(self, order, self->watch, progress, error);
        }
    }
    if (!done)
        g_propagate_error(error, g_steal_pointer(&cause));
    return done;
}

gboolean kl_processor_render(KlProcessor *self, const KlOrder *order, const KlProgress *progress,
                             GError **error)
{
    pthread_mutex_lock(&self->turn);

    gboolean done = kl_processor_prepare(self, order->recipe, error) &&
                    (self->automatic ? render_auto(self, order, progress, error)
                                     : render_once(self, order, self->watch, progress, error));

    pthread_mutex_unlock(&self->turn);
    return done;
}

char *kl_processor_take_notice(KlProcessor *self)
{
    pthread_mutex_lock(&self->turn);

    char *notice = g_steal_pointer(&self->notice);

    pthread_mutex_unlock(&self->turn);
    return notice;
}
