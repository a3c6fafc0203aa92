/* What a filter is, and the registry of them. docs/architecture.md shows how to add one. */
#pragma once

#include "base/param.h"
#include "filter/job.h"
#include "scripts/source.h"

typedef enum {
    KL_CATEGORY_BLUR,
    KL_CATEGORY_COLOR,
    KL_CATEGORY_EFFECT,
    KL_CATEGORY_GEOMETRY, /* moves pixels, so "before" needs it too in order to line up */
    KL_CATEGORY_USER,     /* every filter from a user's file */
    KL_N_CATEGORIES,
} KlCategory;

struct KlFilter {
    const char *id;
    const char *title, *summary; /* untranslated */
    KlCategory category;
    const KlParam *params;
    int n_params;
    int n_idle_params; /* after those: a user may set them, but they would make no difference */

    /* NULL if the size stays. */
    KlSize (*output_size)(const KlFilter *filter, const double *values, KlSize input);
    /* What job->area depends on. It may reach outside the image, and the job has no buffers yet.
     * NULL if each pixel depends only on itself. */
    KlRect (*input_rect)(const KlJob *job);
    /* Optional, and likewise with no buffers: the size of job->overview, or zeros for none. */
    KlSize (*overview_size)(const KlJob *job);
    /* Only a model has it: about how many multiply-adds the job takes on its device. */
    double (*work)(const KlJob *job);

    void (*reference)(const KlJob *job); /* plain C: the definition of correct */
    void (*cpu)(const KlJob *job);
    gboolean (*opencl)(const KlJob *job, GError **error); /* queues its kernels */

    /* The rest is for filters that are made from a file; see script.h. */
    const KlFilterSource *source;
    gboolean (*run)(const KlJob *job, GError **error); /* on any backend, instead of those three */
    gboolean bundled;
    gboolean needs_opencl; /* it is native code, too */
    gboolean adds_alpha;   /* an opaque image may come out with transparency */
    gboolean exact_only;   /* it does not say which values are lengths, so it has no drafts */
    gboolean reads_all;    /* it needs the whole input for any area, so bands only repeat work */
};

#define KL_PARAMS(...)                                                                             \
    .params = (const KlParam[]){ __VA_ARGS__ },                                                    \
    .n_params = sizeof((const KlParam[]){ __VA_ARGS__ }) / sizeof(KlParam)

/* A filter that is made from text is counted; for the others these do nothing. */
const KlFilter *kl_filter_ref(const KlFilter *self);
void kl_filter_unref(const KlFilter *self);

/* Whether it is made from text that a user could edit. */
static inline gboolean kl_filter_has_code(const KlFilter *self)
{
    return self->source && self->source->language != KL_LANGUAGE_ONNX;
}

typedef const KlFilter KlFilterRef;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlFilterRef, kl_filter_unref)

/* The built-in and the bundled filters, in the order shown. Ends with NULL. */
const KlFilter *const *kl_filters(void);

/* Scales by area to the job's output size, for views and drafts. It can write KL_FORMAT_DISPLAY,
 * and then converts to sRGB with the job's colours. */
extern const KlFilter kl_filter_scale;

/* Scales to the job's output size, whatever its parameter says. */
extern const KlFilter kl_filter_resize;

extern const KlFilter kl_filter_grayscale;

/* Runs after another filter, on the same buffers: keeps values[0] of its result, and takes the
 * rest from its input. */
extern const KlFilter kl_filter_fade;

/* One of kl_filters(). Fails with KL_ERROR_USAGE, and lists the ids. */
const KlFilter *kl_filter_find(const char *id, GError **error);

/* Does @job on its device. On OpenCL, the work is only queued. */
gboolean kl_filter_run(const KlJob *job, GError **error);

/* For scripts. */
const char *kl_category_id(KlCategory category);

/* For people, translated. */
const char *kl_category_title(KlCategory category);
