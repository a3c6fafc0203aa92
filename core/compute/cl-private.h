/* What cl.c, cl-programs.c and cl-transfers.c share. */
#pragma once

#include "compute/cl.h"

struct KlCl {
    const KlClDevice *device;
    cl_context context;
    cl_command_queue queue;
    cl_command_queue timed_queue; /* for first launches */
    int max_group;
    gboolean shares_memory;
    double compiling_ms;
    GHashTable *programs; /* our own: "folder/format" → KlClProgram */
    GQueue built;         /* the KlClPrograms of kl_cl_build(), the last used first */
    GHashTable *tables;   /* GBytes → cl_mem */
    cl_mem staging;
    guint8 *staged; /* where the two chunks of it are mapped */
};

gboolean kl_cl_check(const KlCl *self, cl_int status, const char *call, GError **error);

/* A kernel, and the shapes of launch that it has had. */
typedef struct {
    cl_kernel id;
    GHashTable *shapes;
} KlClKernel;

/* Compiles its program if need be. Owned by that program. */
KlClKernel *kl_cl_find_kernel(KlCl *self, const KlLaunch *launch, GError **error);

cl_mem kl_cl_create_buffer(KlCl *self, cl_mem_flags flags, gsize size_bytes, const void *contents,
                           GError **error);

int kl_cl_kernel_max_group(KlCl *self, cl_kernel kernel);

void kl_cl_program_free(void *program);
