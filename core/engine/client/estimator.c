#include "engine/client/estimator.h"

#include "engine/client/supervisor.h"

struct KlEstimator {
    KlEstimateFunc done;
    void *data;
    KlSupervisor *supervisor;
    gboolean running, outdated;

    KlRecipe *recipe;
    const KlCodec *codec;
    KlEncodeOptions options;
};

static void start(void *data);

static void answer(KlEstimator *self, guint64 size_bytes)
{
    self->running = FALSE;
    if (self->outdated)
        start(self);
    else
        self->done(size_bytes, self->data);
}

static void on_failed(const GError *error, void *data)
{
    answer(data, 0);
}

static void on_estimated(KlRemote *remote, GAsyncResult *reply, const GError *error, void *data)
{
    guint64 size_bytes = 0;

    if (reply)
        kl_remote_call_estimate_finish(remote, &size_bytes, reply, NULL);
    answer(data, size_bytes);
}

static void send_estimate(KlCall *call, void *data)
{
    const KlEstimator *self = data;

    kl_remote_call_estimate(call->remote, kl_call_pack_recipe(call, self->recipe),
                            self->codec->extensions[0], kl_pack_options(self->options),
                            KL_REPLY_TO(call));
}

static void start(void *data)
{
    KlEstimator *self = data;

    self->running = TRUE;
    self->outdated = FALSE;
    kl_supervisor_call(self->supervisor, send_estimate, on_estimated);
}

void kl_estimator_ask(KlEstimator *self, const KlRecipe *recipe, const KlCodec *codec,
                      KlEncodeOptions options)
{
    gboolean has_other_pixels = self->recipe && !kl_recipe_equal(recipe, self->recipe);

    g_clear_pointer(&self->recipe, g_array_unref);
    self->recipe = kl_recipe_copy(recipe);
    self->codec = codec;
    self->options = options;
    self->outdated = TRUE;
    if (!self->running)
        start(self);
    else if (has_other_pixels)
        kl_supervisor_cancel(self->supervisor);
}

KlEstimator *kl_estimator_new(KlSharedMemory *source, KlEstimateFunc done, void *data)
{
    static const KlClient client = { .failed = on_failed, .resume = start };
    KlEstimator *self = g_new(KlEstimator, 1);

    *self = (KlEstimator){ done, data,
                           kl_supervisor_new((KlBackend){ KL_BACKEND_AUTO }, &client, self,
                                             (KlAudience){ 0 }) };
    kl_supervisor_keep_image(self->supervisor, source);
    return self;
}

void kl_estimator_free(KlEstimator *self)
{
    kl_supervisor_free(self->supervisor);
    g_clear_pointer(&self->recipe, g_array_unref);
    g_free(self);
}
