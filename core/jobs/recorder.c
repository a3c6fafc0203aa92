#include "jobs/recorder.h"

static void on_begun(const KlFilter *filter, const char *kernel, void *data)
{
    const KlKernelWatch *outer = &((KlRecorder *)data)->outer.kernels;

    if (outer->begin)
        outer->begin(filter, kernel, outer->data);
}

static void on_ended(const KlFilter *filter, const char *kernel, double elapsed_ms, void *data)
{
    const KlRecorder *self = data;
    const KlKernelWatch *outer = &self->outer.kernels;

    if (outer->end)
        outer->end(filter, kernel, elapsed_ms, outer->data);
    if (self->journal)
        kl_journal_enter_kernel(self->journal, filter, kernel)->elapsed_ms += elapsed_ms;
}

static void on_heard(const KlFilter *filter, const KlNews *news, void *data)
{
    const KlRecorder *self = data;
    const KlKernelWatch *outer = &self->outer.kernels;

    if (outer->heard)
        outer->heard(filter, news, outer->data);
    if (self->journal)
        kl_journal_hear(self->journal, filter, news);
}

static void on_stage(const KlFilter *filter, KlPacing pacing, void *data)
{
    const KlWatch *outer = &((KlRecorder *)data)->outer;

    if (outer->stage)
        outer->stage(filter, pacing, outer->kernels.data);
}

void kl_recorder_init(KlRecorder *self, const KlWatch *outer, const KlWishes *wishes)
{
    *self = (KlRecorder){ .watch = { { on_begun, on_ended, self, on_heard, wishes }, on_stage } };
    if (outer)
        self->outer = *outer;
}
