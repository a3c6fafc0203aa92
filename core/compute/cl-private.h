/* What cl.c and cl-programs.c share. */
#pragma once

#include "compute/cl.h"

struct KlCl {
    const KlClDevice *device;
    cl_context context;
    cl_command_queue queue;
    GHashTable *programs; /* our own: "folder/format" → KlClProgram */
    GQueue built;         /* the KlClPrograms of kl_cl_build(), the last used first */
    GHashTable *tables;   /* GBytes → cl_mem */
    cl_mem staging;
    guint8 *staged; /* where the two chunks of it are mapped */
};

gboolean kl_cl_check(const KlCl *self, cl_int status, const char *call, GError **error);

/* Compiles its program if need be. Owned by that program. */
cl_kernel kl_cl_find_kernel(KlCl *self, const KlLaunch *launch, GError **error);

int kl_cl_kernel_max_group(KlCl *self, cl_kernel kernel);

void kl_cl_program_free(void *program);
