/* Which OpenCL devices this computer has. */
#pragma once

#include <CL/cl.h>
#include <glib.h>

typedef struct {
    cl_device_id id;
    char *name, *platform, *platform_version, *version, *driver;
    gboolean is_gpu; /* never true of a driver that runs on the processor, such as PoCL */
    gboolean shares_memory;
    /* Whether its programs go in cl-cache.h: those of a GPU. To give out a binary, PoCL compiles
     * every kernel of a program, which takes many seconds; and it has a cache of its own. */
    gboolean keeps_binaries;
    guint vendor_id, compute_units;
    guint64 memory_bytes, max_buffer_bytes;
} KlClDevice;

/* An array of KlClDevice from all platforms, the most promising first; often empty. The first call
 * loads the drivers, which can take half a second. Any thread may call it. */
const GArray *kl_cl_devices(void);

/* Whether the first of them is a real GPU. */
gboolean kl_cl_has_gpu(void);

/* What to tell someone who has no GPU in that list: a translated paragraph. It loads no driver. */
const char *kl_cl_install_advice(gboolean has_opencl);
