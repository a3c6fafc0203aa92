/* Which OpenCL devices this computer has. */
#pragma once

#include <CL/cl.h>
#include <glib.h>

typedef struct {
    cl_device_id id;
    char *name, *platform, *platform_version, *version, *driver;
    char *language;  /* such as "OpenCL C 1.2" */
    gboolean is_gpu; /* never true of a driver that runs on the processor, such as PoCL */
    gboolean shares_memory;
    /* Whether its programs go in cl-cache.h: those of a GPU. To give out a binary, PoCL compiles
     * every kernel of a program, which takes many seconds; and it has a cache of its own. */
    gboolean keeps_binaries;
    guint vendor_id, compute_units;
    int max_group; /* the most work-items in a group of one dimension */
    guint64 memory_bytes, max_buffer_bytes;
} KlClDevice;

/* Mesa's Rusticl lists no GPU unless a variable says so. This sets that, if the user has not. Call
 * it before any thread has been started. */
void kl_cl_enable_drivers(void);

/* An array of KlClDevice from all platforms, the most promising first; often empty. The first call
 * loads the drivers, which can take half a second. Any thread may call it. */
const GArray *kl_cl_devices(void);

/* Likewise, those that are left out of that, as they do not compile OpenCL C 1.2. */
const GArray *kl_cl_outdated_devices(void);

/* Why that @device is of no use, and what to do about it. Free with g_free(). */
char *kl_cl_explain_outdated(const KlClDevice *device);

/* Whether the first of kl_cl_devices() is a real GPU. */
gboolean kl_cl_has_gpu(void);

/* What to tell someone who has no GPU in that list: a translated paragraph. It loads no driver. */
const char *kl_cl_install_advice(gboolean has_opencl);
