#include "filters/script.h"

const KlFilter *kl_filter_ref(const KlFilter *self)
{
    return self->source ? g_atomic_rc_box_acquire((void *)self) : self;
}

static void clear_script(void *data)
{
    KlScript *self = data;

    self->class->clear(self);
    g_ptr_array_unref(self->arena);
}

void kl_filter_unref(const KlFilter *self)
{
    if (self->source)
        g_atomic_rc_box_release_full((void *)self, clear_script);
}
