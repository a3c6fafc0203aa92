/* This uses a POSIX thread, whose end ThreadSanitizer can see. */
#include "engine/worker/stand-in.h"
#include "recipe/geometry.h"

#include <pthread.h>

/* Before a frame that comes sooner, the bare image would only be a flash. */
enum {
    DELAY_MS = 200
};

struct KlStandIn {
    KlStandInRequest request;
    GCancellable *cancel;
    pthread_t thread;
};

static void sleep_unless_cancelled(GCancellable *cancel)
{
    GPollFD cancelled;

    if (!g_cancellable_make_pollfd(cancel, &cancelled))
        return;
    g_poll(&cancelled, 1, DELAY_MS);
    g_cancellable_release_fd(cancel);
}

static void *draw(void *data)
{
    KlStandIn *self = data;
    const KlStandInRequest *request = &self->request;

    sleep_unless_cancelled(self->cancel);
    if (g_cancellable_is_cancelled(self->cancel))
        return NULL;

    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, request->image);
    g_autoptr(KlRecipe) geometry = kl_recipe_geometry(request->recipe);
    /* Turning or enlarging the whole image would be slow itself. */
    KlRenderMode mode = geometry->len > 0 ? KL_RENDER_DRAFT : KL_RENDER_UNKEPT;
    KlFrameInfo frame;

    if (kl_pipeline_render_view(pipeline, geometry, &request->view, mode, request->memory,
                                self->cancel, &frame, NULL))
        request->drawn(&frame, request->data);
    return NULL;
}

static void stand_in_free(KlStandIn *self)
{
    g_object_unref(self->cancel);
    g_free(self);
}

KlStandIn *kl_stand_in_start(const KlStandInRequest *request)
{
    KlStandIn *self = g_new0(KlStandIn, 1);

    self->request = *request;
    self->cancel = g_cancellable_new();
    if (pthread_create(&self->thread, NULL, draw, self) == 0)
        return self;
    stand_in_free(self);
    return NULL;
}

void kl_stand_in_end(KlStandIn *self, gboolean still_wanted)
{
    if (!still_wanted)
        g_cancellable_cancel(self->cancel);
    pthread_join(self->thread, NULL);
    stand_in_free(self);
}
