/* How slow work reports how far it is, and learns that it should stop. */
#pragma once

#include <gio/gio.h>

/* All fields are optional. */
typedef struct {
    GCancellable *cancel;
    void (*report)(double fraction, void *data); /* called on the thread that does the work */
    void *data;
    double from, to; /* the share of the whole that this work covers */
} KlProgress;

/* The progress of one part of the work, from @from to @to on a scale of 0 to 1. */
static inline KlProgress kl_progress_part(const KlProgress *whole, double from, double to)
{
    KlProgress part = whole ? *whole : (KlProgress){ 0 };
    double span = part.to - part.from;

    part.to = part.from + span * to;
    part.from += span * from;
    return part;
}

/* Reports @fraction, or fails with G_IO_ERROR_CANCELLED. @self may be NULL. */
static inline gboolean kl_progress_update(const KlProgress *self, double fraction, GError **error)
{
    if (!self)
        return TRUE;
    if (self->report)
        self->report(self->from + (self->to - self->from) * fraction, self->data);
    return !g_cancellable_set_error_if_cancelled(self->cancel, error);
}

/* For g_cancellable_connect(): cancelling @theirs also cancels @ours. */
static inline void kl_pass_cancel_on(GCancellable *theirs, void *ours)
{
    g_cancellable_cancel(ours);
}
