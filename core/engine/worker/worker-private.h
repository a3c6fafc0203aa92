/* What the parts of the worker share: worker.c has the devices, image.c the calls about an
 * image, render.c its frames, export.c those that write files, scripts.c those
 * about users' filters, and digits.c those about digits. */
#pragma once

#include "digits/classifier.h"
#include "engine/protocol/shared-memory.h"
#include "engine/worker/worker.h"

/* A device, and what is kept on it. */
typedef struct {
    KlDevice *device;
    KlPipeline *pipeline;
    double lost_ms; /* what it failed to do the filters within, or 0 */
    KlClassifier *classifier;
    KlRecord digit_record;
} KlLane;

/* A frame that is given up if it takes too long, from its first stage on. */
typedef struct {
    GCancellable *cancel; /* NULL if there is no trial */
    KlDevice *device;
    double limit_ms, start_ms;
} KlTrial;

struct KlWorker {
    GDBusConnection *connection;
    KlBackend backend;
    KlLane main;               /* that backend; for auto, the CPU */
    GHashTable *bench_devices; /* backend name → KlDevice */

    /* Under auto, the CPU works while another thread starts the GPU. */
    gboolean gpu_wanted;
    const char *const *gpu_programs;
    KlFormat gpu_format;
    KlDevice *ready_gpu; /* atomic */

    /* Under auto: that GPU, or else any device for recipes that need OpenCL. */
    KlLane opencl;
    gboolean has_gpu;
    KlLane *last_lane;
    KlTrial trial;
    guint raced_filters; /* a hash of those that the lanes' losses are about */

    GHashTable *filters; /* see kl_shared_filter_find() */
    KlPulse *pulse;
    KlWatch watch;
    GArray *kernel_times; /* of this call */

    KlImage *image;
    GQueue frames;          /* of KlSharedMemory, the newest first */
    double progress_due_ms; /* when the render that is running may next report */
    double reported;        /* the export's last progress */

    KlModel *model;
    KlInputRange range;
    KlInk *ink; /* of the last picture of a digit; NULL if that was blank */
};

typedef struct {
    GVariant *args;
    int fd;
    GCancellable *cancel;
} KlCall;

void kl_worker_emit(KlWorker *self, const char *signal, GVariant *args);

void kl_worker_init_scripts(KlWorker *self, KlPulse *pulse);

/* Notes for the client which filter was running, if any, and forgets the kernels' times. */
void kl_worker_end_call(KlWorker *self);

/* Gives the main lane its device, and the other the GPU if that has become ready. */
gboolean kl_worker_ensure_device(KlWorker *self, GError **error);

/* Under auto, starts the GPU with @programs, once. Call it after the first answer is computed, so
 * that loading a driver does not hold that up. */
void kl_worker_start_gpu(KlWorker *self, const char *const *programs, KlFormat format);

/* The device of the backend @name, for a Measure call, owned by @self. */
KlDevice *kl_worker_bench_device(KlWorker *self, const char *name, GError **error);

GVariant *kl_worker_pack_device(const KlDevice *device);

/* The contents of the call's descriptor. */
GBytes *kl_call_read_file(const KlCall *self, GError **error);

/* The first argument of the call. */
KlRecipe *kl_worker_recipe(const KlWorker *self, const KlCall *call, GError **error);

typedef GVariant *KlMethod(KlWorker *self, const KlCall *call, GError **error);

KlMethod kl_worker_open, kl_worker_render, kl_worker_thumbnails, kl_worker_measure_filters;
KlMethod kl_worker_export, kl_worker_export_files;
KlMethod kl_worker_add_filter, kl_worker_drop_filter, kl_worker_build_filter;
KlMethod kl_worker_load_model, kl_worker_open_digit, kl_worker_classify, kl_worker_measure_digits;
