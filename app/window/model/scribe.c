#include "window/model/scribe.h"

struct KlScribe {
    GThreadPool *thread;
    GAsyncQueue *finished; /* of KlChore */
    GSource *news;
};

static void chore_free(void *data)
{
    KlChore *chore = data;

    chore->free_data(chore->data);
    g_free(chore);
}

static void work(void *data, void *scribe)
{
    KlChore *chore = data;
    KlScribe *self = scribe;

    chore->work(chore->data);
    g_async_queue_push(self->finished, chore);
    g_source_set_ready_time(self->news, 0);
}

static gboolean deliver(GSource *news, GSourceFunc unused, void *finished)
{
    g_autoptr(GAsyncQueue) queue = g_async_queue_ref(finished);
    KlChore *chore = NULL;

    g_source_set_ready_time(news, -1);
    while (!g_source_is_destroyed(news) && (chore = g_async_queue_try_pop(queue))) {
        chore->done(chore->data);
        chore_free(chore);
    }
    return G_SOURCE_CONTINUE;
}

KlScribe *kl_scribe_new(void)
{
    static GSourceFuncs functions = { .dispatch = deliver };
    KlScribe *self = g_new(KlScribe, 1);

    *self =
        (KlScribe){ g_thread_pool_new(work, self, 1, FALSE, NULL),
                    g_async_queue_new_full(chore_free), g_source_new(&functions, sizeof(GSource)) };
    g_source_set_callback(self->news, NULL, self->finished, NULL);
    g_source_attach(self->news, NULL);
    return self;
}

void kl_scribe_free(KlScribe *self)
{
    g_thread_pool_free(self->thread, FALSE, TRUE);
    g_source_destroy(self->news);
    g_source_unref(self->news);
    g_async_queue_unref(self->finished);
    g_free(self);
}

void kl_scribe_push(KlScribe *self, KlChore chore)
{
    g_thread_pool_push(self->thread, g_memdup2(&chore, sizeof chore), NULL);
}
