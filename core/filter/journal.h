/* What a watch has been told during one piece of work. One thread at a time. */
#pragma once

#include "filter/filter.h"
#include "filter/news.h"

#include <math.h>

/* Of what one filter prints, as a kernel may print for every pixel. */
#define KL_MAX_PRINTED_BYTES (16 << 10)

/* All the pieces and launches of one kernel. */
typedef struct {
    const KlFilter *filter;
    char *kernel;
    double elapsed_ms;
    KlLaunchFacts launch;
} KlKernelTime;

/* What one filter has said. Both texts are lines of UTF-8. */
typedef struct {
    const KlFilter *filter;
    GString *warnings, *printed;
    gboolean is_cut; /* it printed more than this */
} KlRemarks;

/* It holds references to the filters. Each list is in the order that things were first told. */
typedef struct {
    GArray *kernels; /* of KlKernelTime */
    GArray *remarks; /* of KlRemarks */
    GArray *tensors; /* of KlTensorFacts */
} KlJournal;

KlJournal *kl_journal_new(void);
void kl_journal_free(KlJournal *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlJournal, kl_journal_free)

void kl_journal_empty(KlJournal *self);

static inline KlKernelTime *kl_journal_kernel(const KlJournal *self, guint index)
{
    return &g_array_index(self->kernels, KlKernelTime, index);
}

static inline KlTensorFacts *kl_journal_tensor(const KlJournal *self, guint index)
{
    return &g_array_index(self->tensors, KlTensorFacts, index);
}

/* Each gives the one entry that there is for this, which it adds if need be. */
KlKernelTime *kl_journal_enter_kernel(KlJournal *self, const KlFilter *filter, const char *kernel);
KlRemarks *kl_journal_enter_remarks(KlJournal *self, const KlFilter *filter);

/* A filter runs once for each band of an image, so a text that it has said already is left out. */
void kl_journal_hear(KlJournal *self, const KlFilter *filter, const KlNews *news);

/* What the kernels of @filter have written to standard output, which may be any bytes. */
void kl_journal_add_output(KlJournal *self, const KlFilter *filter, const char *bytes, gsize count);

/* Whether it has a kernel or a remark of @filter. */
gboolean kl_journal_tells_of(const KlJournal *self, const KlFilter *filter);

/* Copies the kernels and the remarks of @filter. */
void kl_journal_copy_filter(KlJournal *self, const KlJournal *other, const KlFilter *filter);

/* The same for all the filters that @self does not tell of, and the tensors if it has none. */
void kl_journal_complete(KlJournal *self, const KlJournal *other);

/* In units of 10⁹ bytes; NAN if either is unknown. */
static inline double kl_gigabytes_per_s(double moved_bytes, double elapsed_ms)
{
    return moved_bytes > 0 && elapsed_ms > 0 ? moved_bytes / elapsed_ms / 1e6 : NAN;
}
