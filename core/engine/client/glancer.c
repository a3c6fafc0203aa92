#include "engine/client/glancer.h"

#include "engine/client/supervisor.h"

enum {
    IDLE_MS = 3000,
    /* A decoder or a user's filter that takes longer would hold up all other pictures. */
    PATIENCE_MS = 60000,
};

struct KlGlancer {
    KlGlanceFunc done;
    void *data;
    KlSupervisor *supervisor;
    guint timer; /* to end the helper */

    char *path; /* NULL unless an answer is due */
    KlRecipe *recipe;
    KlSize bounds;
};

static void on_timer(void *data);

static void set_timer(KlGlancer *self, guint ms)
{
    g_clear_handle_id(&self->timer, g_source_remove);
    self->timer = g_timeout_add_once(ms, on_timer, self);
}

static void answer(KlGlancer *self, GBytes *pixels, KlSize size, const GError *error)
{
    if (!self->path)
        return;
    g_clear_pointer(&self->path, g_free);
    g_clear_pointer(&self->recipe, g_array_unref);
    set_timer(self, IDLE_MS);
    self->done(pixels, size, error, self->data);
}

static void on_failed(const GError *error, void *data)
{
    answer(data, NULL, (KlSize){ 0 }, error);
}

static void on_timer(void *data)
{
    KlGlancer *self = data;
    g_autoptr(GError) error =
        g_error_new_literal(G_IO_ERROR, G_IO_ERROR_TIMED_OUT, g_strerror(ETIMEDOUT));

    self->timer = 0;
    kl_supervisor_drop(self->supervisor);
    on_failed(error, self);
}

static void on_glanced(KlRemote *remote, GAsyncResult *reply, const GError *error, void *data)
{
    g_autoptr(GVariant) picture = NULL;
    g_autoptr(GBytes) pixels = NULL;
    KlSize size = { 0 };

    if (reply && kl_remote_call_glance_finish(remote, &picture, reply, NULL))
        pixels = kl_unpack_picture(picture, &size);
    answer(data, pixels, size, error);
}

static void send_glance(KlCall *call, void *data)
{
    const KlGlancer *self = data;

    kl_remote_call_glance(call->remote, kl_call_pack_recipe(call, self->recipe), self->path,
                          self->bounds.width, self->bounds.height, KL_REPLY_TO(call));
}

void kl_glancer_ask(KlGlancer *self, const char *path, const KlRecipe *recipe, KlSize bounds)
{
    self->path = g_strdup(path);
    self->recipe = kl_recipe_copy(recipe);
    self->bounds = bounds;
    set_timer(self, PATIENCE_MS);
    kl_supervisor_call(self->supervisor, send_glance, on_glanced);
}

KlGlancer *kl_glancer_new(KlGlanceFunc done, void *data)
{
    static const KlClient client = { .failed = on_failed };
    KlGlancer *self = g_new(KlGlancer, 1);

    *self = (KlGlancer){ done, data,
                         kl_supervisor_new((KlBackend){ KL_BACKEND_CPU }, &client, self,
                                           (KlAudience){ 0 }) };
    return self;
}

void kl_glancer_free(KlGlancer *self)
{
    kl_supervisor_free(self->supervisor);
    g_clear_handle_id(&self->timer, g_source_remove);
    g_free(self->path);
    g_clear_pointer(&self->recipe, g_array_unref);
    g_free(self);
}
