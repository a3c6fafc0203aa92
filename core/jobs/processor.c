#include "jobs/processor.h"

#include "base/clock.h"
#include "base/error.h"
#include "compute/chooser.h"
#include "compute/gpu-start.h"
#include "jobs/rehearsal.h"

#include <glib/gi18n-lib.h>

/* A driver's start and a first build, and what the bus carries there and back. */
#define GPU_START_MS 1000.0
#define ROUND_TRIP_BYTES_PER_MS 4e6

/* Nobody knows how long a script will take. One that has had this long is worth a bet: if it is
 * done before the GPU is ready, little is lost. */
#define SLOW_SCRIPT_MS (GPU_START_MS / 10)

static const KlBackend cpu = { KL_BACKEND_CPU };

/* What a GPU is timed on as it starts. */
typedef struct {
    KlRecipe *recipe;
    KlImage *image;
    double ms_per_pixel;
} Audition;

struct KlProcessor {
    KlDevice *device;
    KlDevice *standby;               /* under auto, the other of the CPU and a GPU that is ready */
    KlRecord cpu_record, gpu_record; /* for a pixel */
    gboolean automatic, tried_gpu, imitates_gpu;
    double imitated_ms_per_pixel;
    KlGpuStart *gpu_start;
    const Audition *audition; /* which that owns */
    int cpu_images;
    double least_ms_per_pixel; /* among those */
    const KlWatch *watch;
    char *notice;
};

/* One image on the CPU under auto, which a GPU may overtake. */
typedef struct {
    KlProcessor *processor;
    KlImage *image;
    const KlRecipe *recipe;
    KlWatch watch; /* the user's */
    double start_ms;
    GCancellable *cancel;
    gboolean overtaken;
} Attempt;

KlProcessor *kl_processor_new(KlBackend backend, GError **error)
{
    KlProcessor self = { .automatic = backend.kind == KL_BACKEND_AUTO };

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

void kl_processor_use(KlProcessor *self, KlDevice *device)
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

void kl_processor_imitate_gpu(KlProcessor *self, double ms_per_pixel)
{
    self->imitated_ms_per_pixel = ms_per_pixel;
    self->imitates_gpu = TRUE;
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
        kl_processor_use(self, device);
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
        kl_record_note(
            &self->gpu_record,
            self->imitates_gpu ? self->imitated_ms_per_pixel : self->audition->ms_per_pixel, 1);
    g_clear_pointer(&self->gpu_start, kl_gpu_start_free);
    if (g_error_matches(error, KL_ERROR, KL_ERROR_DEVICE))
        set_notice(self, error);
}

static double pixels_of(const KlImage *image)
{
    return (double)kl_rect_pixels(image->pixels.rect);
}

/* Whether the one on standby should do @image, for which the CPU would need @cpu_time. */
static gboolean should_swap(const KlProcessor *self, const KlImage *image, KlEstimate cpu_time)
{
    gboolean on_gpu = kl_device_cl(self->device) != NULL;
    KlEstimate gpu_time = kl_record_estimate(&self->gpu_record, pixels_of(image));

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
    gboolean done = kl_rehearse(gpu, self->image, self->recipe, TRUE, &estimate, error);

    self->ms_per_pixel = estimate.ms / pixels_of(self->image);
    return done;
}

static void free_audition(void *data)
{
    Audition *self = data;

    g_array_unref(self->recipe);
    kl_image_unref(self->image);
    g_free(self);
}

static void start_gpu_if(const Attempt *attempt, gboolean worthwhile)
{
    KlProcessor *self = attempt->processor;

    if (self->tried_gpu || !(worthwhile || self->imitates_gpu))
        return;
    self->tried_gpu = TRUE;

    Audition *trial = g_new(Audition, 1);

    *trial = (Audition){ kl_recipe_copy(attempt->recipe), kl_image_ref(attempt->image) };
    self->audition = trial;
    self->gpu_start =
        kl_gpu_start_new((KlGpuErrand){ audition, NULL, trial, free_audition, self->imitates_gpu });
}

/* The most that a GPU could have saved on this image so far. */
static double saving_ms(const Attempt *attempt)
{
    return kl_now_ms() - attempt->start_ms -
           (double)kl_pixels_size_bytes(&attempt->image->pixels) / ROUND_TRIP_BYTES_PER_MS;
}

/* In a batch, other threads decode and encode meanwhile. That hides a GPU's transfers, and it makes
 * most images wait for a core, which no GPU would save. So the quickest counts, and the less there
 * is to gain, the more images must have been seen. */
static gboolean batch_repays_gpu(const Attempt *attempt, int remaining)
{
    KlProcessor *self = attempt->processor;
    double pixels = pixels_of(attempt->image);
    double each_ms = kl_now_ms() - attempt->start_ms;

    if (self->cpu_images++ > 0)
        each_ms = MIN(each_ms, self->least_ms_per_pixel * pixels);
    self->least_ms_per_pixel = each_ms / pixels;
    return each_ms * (self->cpu_images - 1) > GPU_START_MS / 4 &&
           each_ms * remaining > GPU_START_MS;
}

/* What has outlasted its estimate may well take as long again. */
static KlEstimate time_left(const Attempt *attempt)
{
    double so_far_ms = kl_now_ms() - attempt->start_ms;
    double whole_ms =
        kl_record_estimate(&attempt->processor->cpu_record, pixels_of(attempt->image)).ms;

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
        should_swap(attempt->processor, attempt->image, time_left(attempt))) {
        attempt->overtaken = TRUE;
        g_cancellable_cancel(attempt->cancel);
    }
}

static KlImage *apply_once(KlProcessor *self, KlImage *image, const KlRecipe *recipe,
                           const KlWatch *watch, const KlProgress *progress, GError **error)
{
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(self->device, image);
    KlRecord *record = kl_device_cl(self->device) ? &self->gpu_record : &self->cpu_record;
    double start_ms = kl_device_now_ms(self->device);

    kl_pipeline_set_watch(pipeline, watch);

    KlImage *result = kl_pipeline_apply(pipeline, recipe, progress, error);

    if (result)
        kl_record_note(record, kl_device_now_ms(self->device) - start_ms, pixels_of(image));
    return result;
}

/* Starts a GPU if that seems worthwhile. If one takes over meanwhile, this is cancelled. */
static KlImage *attempt_on_cpu(KlProcessor *self, KlImage *image, const KlRecipe *recipe,
                               int remaining, const KlProgress *progress, GError **error)
{
    g_autoptr(GCancellable) cancel = g_cancellable_new();
    KlWatch theirs = self->watch ? *self->watch : (KlWatch){ 0 };
    Attempt attempt = { self, image, recipe, theirs, kl_now_ms(), cancel };
    KlWatch watch = { { on_piece_begun, on_piece_ended, &attempt }, on_stage };
    KlProgress ours = kl_progress_part(progress, 0, 1);
    GCancellable *outer = ours.cancel;
    gulong link =
        outer ? g_cancellable_connect(outer, G_CALLBACK(kl_pass_cancel_on), cancel, NULL) : 0;

    ours.cancel = cancel;

    KlImage *result = apply_once(self, image, recipe, &watch, &ours, error);

    g_cancellable_disconnect(outer, link);
    if (attempt.overtaken && !result) {
        /* It would have taken longer still. */
        kl_record_note(&self->cpu_record, 2 * (kl_now_ms() - attempt.start_ms), pixels_of(image));
        swap(self);
    }
    if (result)
        start_gpu_if(&attempt, batch_repays_gpu(&attempt, remaining));
    return result;
}

static KlImage *apply_auto(KlProcessor *self, KlImage *image, const KlRecipe *recipe, int remaining,
                           const KlProgress *progress, GError **error)
{
    g_autoptr(GError) cause = NULL;
    KlImage *result = NULL;

    take_gpu(self);
    if (!kl_recipe_opencl_filter(recipe) &&
        should_swap(self, image, kl_record_estimate(&self->cpu_record, pixels_of(image))))
        swap(self);
    if (!kl_device_cl(self->device))
        result = attempt_on_cpu(self, image, recipe, remaining, progress, &cause);
    if (!result && kl_device_cl(self->device)) {
        g_clear_error(&cause);
        result = apply_once(self, image, recipe, self->watch, progress, &cause);
        if (g_error_matches(cause, KL_ERROR, KL_ERROR_DEVICE) && !kl_recipe_opencl_filter(recipe)) {
            set_notice(self, cause);
            kl_processor_use(self, kl_device_new(cpu, NULL, NULL));
            return apply_once(self, image, recipe, self->watch, progress, error);
        }
    }
    if (!result)
        g_propagate_error(error, g_steal_pointer(&cause));
    return result;
}

KlImage *kl_processor_apply(KlProcessor *self, KlImage *image, const KlRecipe *recipe,
                            int remaining, const KlProgress *progress, GError **error)
{
    if (!kl_processor_prepare(self, recipe, error))
        return NULL;
    return self->automatic ? apply_auto(self, image, recipe, remaining, progress, error)
                           : apply_once(self, image, recipe, self->watch, progress, error);
}

char *kl_processor_take_notice(KlProcessor *self)
{
    return g_steal_pointer(&self->notice);
}
