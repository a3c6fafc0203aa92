/* One run of a program.
 *
 *   mfg-run.c     decides which tasks run, in what pieces of the area
 *   mfg-store.c   gives tensors memory, and keeps them from one frame to the next
 *   mfg-host.c    runs a task, with its rings, on the processor's cores
 *   mfg-opencl.c  runs a task on an OpenCL device
 *   mfg-show.c    makes a picture of a tensor */
#pragma once

#include "mfg/backends/schedule.h"
#include "scripts/mfg/mfg-filter.h"

/* The values and the tensors that have been computed, for one input. */
typedef struct {
    const KlFilter *filter;
    KlMfgVariant *variant;
    const KlMfgProgram *program;
    KlDevice *device;
    KlKey inputs;    /* stands for the image and its other layers */
    guint32 dragged; /* the parameters that changed last */
    KlArena *arena;

    KlWord *slots;
    gboolean *setups_done; /* for each task; also for a print */
    KlRect *at_hand;       /* for each task: what has been computed of its tensor */

    /* For each tensor. */
    guint8 **host;  /* its memory, where the host has it */
    cl_mem *memory; /* on OpenCL; a table is sent at each launch instead */
    KlBuffer **buffers;
    void **fetched; /* on OpenCL, what the host has computed or been given */
    guint64 live_bytes;
} KlMfgStore;

/* That of the job's memo, less what the job's values have outdated; or else a new one. */
KlMfgStore *kl_mfg_store_open(const KlJob *job, KlMfgVariant *variant);

/* Leaves it in the job's memo, if it @lasts and there is one. */
void kl_mfg_store_close(KlMfgStore *self, const KlJob *job, gboolean lasts);

/* For @rect of the tensor of task @index, instead of what there is of that. On OpenCL, one that is
 * @on_host is sent at each launch, like a table. */
gboolean kl_mfg_store_allocate(KlMfgStore *self, int index, KlRect rect, gboolean on_host,
                               GError **error);
void kl_mfg_store_release(KlMfgStore *self, int index);

/* What @rect of @tensor would take. */
double kl_mfg_tensor_bytes(const KlMfgTensor *tensor, KlRect rect);

/* Makes sure that the host has what there is of @tensor. */
gboolean kl_mfg_store_fetch(KlMfgStore *self, int tensor, GError **error);

typedef struct {
    const KlJob *job;
    KlMfgStore *store;
    const KlMfgProgram *program;
    KlClProgram *built; /* on OpenCL */
    int window_items;   /* likewise: the most in the group of a window */
    int stop;           /* atomic; set once the job is cancelled */

    /* For the piece of the area that is being done. */
    KlRegions *regions;
    int *roots;
    double *costs; /* of an element of each task */
    double work;   /* of all tasks */
} KlMfgRun;

/* About how many operations task @index has to do. */
double kl_mfg_run_work(const KlMfgRun *self, int index);

/* Has the driver compile @variant, for the job's device. */
gboolean kl_mfg_run_build(KlMfgRun *run, const KlMfgVariant *variant, GError **error);

/* Each fills the region of the tensor of task @index, and waits until that is done. */
gboolean kl_mfg_run_on_host(KlMfgRun *run, int index, const KlProgress *progress, GError **error);
gboolean kl_mfg_run_on_opencl(KlMfgRun *run, int index, const KlProgress *progress, GError **error);

/* On the host, whatever the backend. */
gboolean kl_mfg_run_setup(KlMfgRun *run, int index, GError **error);

/* Has native code made for the tasks that are needed, where that pays. */
void kl_mfg_run_compile(KlMfgRun *run);

/* Fills the job's area with a picture of all of @tensor, which the host has. */
gboolean kl_mfg_show_tensor(const KlJob *job, const KlMfgStore *store, int tensor, GError **error);
