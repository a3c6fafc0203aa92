/* What the parts of the worker share. */
#pragma once

#include "compute/gpu-start.h"
#include "digits/reader.h"
#include "engine/protocol/remote.h"
#include "engine/worker/worker.h"
#include "jobs/estimate.h"

G_DECLARE_FINAL_TYPE(KlWorker, kl_worker, KL, WORKER, KlRemoteSkeleton)

/* A device, and what is kept on it. */
typedef struct {
    KlDevice *device;
    KlPipeline *pipeline;
    double lost_ms; /* what it failed to do the filters within, or 0 */
    KlClassifier *classifier;
    KlNumberReader *reader;
    KlRecord digit_record;
} KlLane;

/* A frame that is given up if it takes too long, from its first stage on. */
typedef struct {
    GCancellable *cancel; /* NULL if there is no trial */
    KlDevice *device;
    double limit_ms, start_ms;
} KlTrial;

/* What a frame took before it was cancelled. Its finished steps are cached, and would else never
 * have a time. */
typedef struct {
    KlRecipe *recipe; /* NULL if there are none */
    KlJournal *journal;
    GArray *steps_ms;
} KlUntoldTimes;

/* What one call of a study leaves for the next. */
typedef struct {
    KlDevice *device;
    KlRecipe *before; /* which made the input */
    KlImage *input;
    KlRecipe *yardstick; /* which made the picture, from that */
    KlImage *picture;
} KlStudyMemory;

/* The last file that was glanced at, as the open photo's is after each change. */
typedef struct {
    char *path;
    gint64 changed_ns;
    KlImage *small;
    KlSize size;
} KlGlimpse;

struct _KlWorker {
    KlRemoteSkeleton parent;

    /* The main thread uses these three. All else belongs to the queue's one thread. */
    GThreadPool *queue;        /* of GDBusMethodInvocation */
    GCancellable *next_cancel; /* for the calls since the last Cancel */
    int unanswered;            /* atomic */

    GCancellable *cancel; /* of the running call */

    KlBackend backend;
    KlLane main;               /* that backend; for auto, the CPU */
    GHashTable *bench_devices; /* backend name → KlDevice */

    /* Under auto, the CPU works while another thread starts the GPU. */
    gboolean gpu_wanted;
    const char *const *gpu_programs;
    KlFormat gpu_format;
    KlGpuStart *gpu_start;

    /* Under auto: that GPU, or else any device for recipes that need OpenCL. */
    KlLane opencl;
    gboolean has_gpu;
    KlLane *last_lane;
    KlTrial trial;
    guint raced_filters; /* a hash of those that the lanes' losses are about */

    KlShared shared;
    KlPulse *pulse;
    KlWatch watch;
    KlJournal *journal; /* of this call */
    GArray *steps_ms;   /* likewise, of double; it ends with the last step that ran */
    KlUntoldTimes untold;
    int printing_fd; /* has what kernels print */

    KlImage *image;
    GQueue frames;          /* of KlSharedMemory, the newest first */
    double progress_due_ms; /* when the render that is running may next report */
    double reported;        /* the export's last progress */

    KlSpecimen specimen; /* of the open image's result, for estimates */
    KlRecipe *specimen_recipe;
    KlGlimpse glimpse;
    KlStudyMemory study;

    KlModel *model;
    KlInputRange range;
    KlWriting *writing; /* of the last picture of a number; NULL if that was blank */
    double shown_scale; /* from that picture to the copy that the client shows */
};

/* Each file takes on the calls that are its job. */
void kl_worker_handle_devices(KlRemoteIface *iface);
void kl_worker_handle_digits(KlRemoteIface *iface);
void kl_worker_handle_export(KlRemoteIface *iface);
void kl_worker_handle_glance(KlRemoteIface *iface);
void kl_worker_handle_image(KlRemoteIface *iface);
void kl_worker_handle_render(KlRemoteIface *iface);
void kl_worker_handle_scripts(KlRemoteIface *iface);
void kl_worker_handle_study(KlRemoteIface *iface);

/* worker.c */

/* Answers @call with @error, and notes for the client which filter was running. Returns what a
 * handler must. */
gboolean kl_worker_fail(KlWorker *self, GDBusMethodInvocation *call, const GError *error);

/* The contents of @fd. */
GBytes *kl_worker_read_file(int fd, GError **error);

/* devices.c */

/* Gives the main lane its device, and the other the GPU if that has become ready. */
gboolean kl_worker_ensure_device(KlWorker *self, GError **error);

/* Under auto, starts the GPU with @programs, once. Call it after the first answer is computed, so
 * that loading a driver does not hold that up, but before it is sent, so that the client keeps
 * watching. */
void kl_worker_start_gpu(KlWorker *self, const char *const *programs, KlFormat format);

/* The device of the backend @name, for a Measure call, owned by @self. */
KlDevice *kl_worker_bench_device(KlWorker *self, const char *name, GError **error);

GVariant *kl_worker_pack_device(const KlDevice *device);

/* image.c */

/* Fails if no image is open. */
gboolean kl_worker_check_image(const KlWorker *self, GError **error);

/* A recipe for the open image, with the same check. */
KlRecipe *kl_worker_unpack_for_image(const KlWorker *self, GVariant *steps, GError **error);

/* printing.c */

/* Takes over the standard output of the process. */
void kl_worker_catch_printing(KlWorker *self);

/* What has been printed since the last call goes to the journal, or with no @filter, nowhere. */
void kl_worker_collect_printing(KlWorker *self, const KlFilter *filter);

/* study.c */

void kl_worker_forget_study(KlWorker *self);

/* watch.c */

void kl_worker_init_watch(KlWorker *self);

/* After a frame of @recipe: gives the steps and kernels that did not run the times that cancelled
 * frames had for them. If this one @was_cancelled too, it keeps them all for the next. */
void kl_worker_settle_times(KlWorker *self, KlRecipe *recipe, gboolean was_cancelled);

/* No kernel and no step has taken any time. */
void kl_worker_forget_times(KlWorker *self);

/* At the end of a call: the same, and no filter is running. */
void kl_worker_reset_watch(KlWorker *self);
