/* This uses POSIX threads rather than GLib's, whose locks ThreadSanitizer cannot see. */
#include "base/parallel.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    MAX_THREADS = 64,
    LINGER_US = 100, /* about what waking a thread may take */
};

typedef struct Loop {
    KlParallelFunc func;
    void *data;
    gboolean in_series;
    int count, next;
    atomic_int finished;
    pthread_cond_t done;
    struct Loop *later;
} Loop;

static struct {
    pthread_once_t started;
    int threads;
    pthread_mutex_t lock; /* guards the loops */
    pthread_cond_t work;
    Loop *loops;       /* those with an index left, the oldest first */
    atomic_int posted; /* changes with each new loop */
    int lingering;     /* threads that watch that, and need no waking */
} pool = {
    .started = PTHREAD_ONCE_INIT,
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .work = PTHREAD_COND_INITIALIZER,
};

/* What points to @loop; for NULL, the end of the list. */
static Loop **link_to(const Loop *loop)
{
    Loop **link = &pool.loops;

    while (*link != loop)
        link = &(*link)->later;
    return link;
}

/* Called with the lock held. */
static void run_next_index(Loop *loop)
{
    int index = loop->next++;

    if (loop->next == loop->count)
        *link_to(loop) = loop->later;
    pthread_mutex_unlock(&pool.lock);
    loop->func(index, loop->data);
    pthread_mutex_lock(&pool.lock);
    if (++loop->finished == loop->count)
        pthread_cond_signal(&loop->done);
}

/* Called with the lock held. Stays awake for a moment, or until @counter is no longer @value. */
static void linger(const atomic_int *counter, int value)
{
    gint64 end_us = g_get_monotonic_time() + LINGER_US;

    pthread_mutex_unlock(&pool.lock);
    while (*counter == value && g_get_monotonic_time() < end_us)
        sched_yield();
    pthread_mutex_lock(&pool.lock);
}

static void *work(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        gboolean in_series = FALSE;

        while (pool.loops) {
            in_series = pool.loops->in_series;
            run_next_index(pool.loops);
        }
        if (in_series) {
            pool.lingering++;
            linger(&pool.posted, pool.posted);
            pool.lingering--;
        }
        if (!pool.loops)
            pthread_cond_wait(&pool.work, &pool.lock);
    }
    return NULL;
}

static void start(void)
{
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    pthread_t thread;

    /* The caller of a loop works too, so it counts as the first thread. */
    pool.threads = 1;
    while (pool.threads < MIN(cores, MAX_THREADS) &&
           pthread_create(&thread, NULL, work, NULL) == 0) {
        pthread_detach(thread);
        pool.threads++;
    }
}

int kl_parallel_threads(void)
{
    pthread_once(&pool.started, start);
    return pool.threads;
}

static void run_loop(int count, KlParallelFunc func, void *data, gboolean in_series)
{
    Loop loop = { func, data, in_series, count, .done = PTHREAD_COND_INITIALIZER };

    if (count == 1)
        func(0, data);
    if (count <= 1)
        return;
    pthread_once(&pool.started, start);
    pthread_mutex_lock(&pool.lock);
    *link_to(NULL) = &loop;
    pool.posted++;
    if (pool.lingering < count - 1)
        pthread_cond_broadcast(&pool.work);
    while (loop.next < count)
        run_next_index(&loop);
    if (in_series && loop.finished == count - 1)
        linger(&loop.finished, count - 1);
    while (loop.finished < count)
        pthread_cond_wait(&loop.done, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_destroy(&loop.done);
}

void kl_parallel_for(int count, KlParallelFunc func, void *data)
{
    run_loop(count, func, data, FALSE);
}

void kl_parallel_for_in_series(int count, KlParallelFunc func, void *data)
{
    run_loop(count, func, data, TRUE);
}
