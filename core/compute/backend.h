/* The names by which users choose where filters run. */
#pragma once

#include <glib.h>

typedef enum {
    KL_BACKEND_AUTO,
    KL_BACKEND_REFERENCE,
    KL_BACKEND_CPU,
    KL_BACKEND_OPENCL,
} KlBackendKind;

#define KL_BEST_DEVICE (-1)

typedef struct {
    KlBackendKind kind;
    int index; /* for OpenCL: a place in kl_cl_devices(), or KL_BEST_DEVICE */
} KlBackend;

/* Reads "auto", "reference", "cpu", "opencl" or "opencl:N". Fails with KL_ERROR_USAGE. */
gboolean kl_backend_parse(const char *name, KlBackend *backend, GError **error);

/* The reverse. Free with g_free(). */
char *kl_backend_name(KlBackend backend);
