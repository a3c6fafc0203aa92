#include "engine/client/model-source.h"

void kl_model_source_set(KlModelSource *self, const KlModelSource *other)
{
    KlModelSource copy = { other->file ? kl_shared_memory_ref(other->file) : NULL,
                           g_strdup(other->folder), other->range };

    kl_model_source_clear(self);
    *self = copy;
}

void kl_model_source_clear(KlModelSource *self)
{
    g_clear_pointer(&self->file, kl_shared_memory_unref);
    g_clear_pointer(&self->folder, g_free);
}
