/* What this computer has in the way of OpenCL drivers and graphics cards, working or not, and what
 * its owner could do to get a GPU going. */
#pragma once

#include "compute/cl-devices.h"

/* A driver that is registered with the OpenCL loader. All in UTF-8. */
typedef struct {
    char *file;    /* the .icd file */
    char *library; /* what it names */
    char *problem; /* why that cannot be loaded, or NULL */
} KlClDriver;

typedef struct {
    GArray *drivers;   /* of KlClDriver */
    GPtrArray *advice; /* translated paragraphs; none if all is well */
} KlClSetup;

/* @devices are those of kl_cl_devices(), and it then loads the drivers to try them. After a driver
 * has crashed or hung, give NULL, and it loads none. Tests have a @root other than "/". */
KlClSetup *kl_cl_setup_examine(const char *root, const GArray *devices);
void kl_cl_setup_free(KlClSetup *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlClSetup, kl_cl_setup_free)
