/* This uses POSIX threads rather than GLib's, whose locks ThreadSanitizer cannot see. */
#include "base/parallel.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>

enum {
    MAX_THREADS = 64
};

typedef struct Loop {
    KlParallelFunc func;
    void *data;
    int count, next, finished;
    pthread_cond_t done;
    struct Loop *later;
} Loop;

static struct {
    pthread_once_t started;
    int threads;
    pthread_mutex_t lock; /* guards the loops */
    pthread_cond_t work;
    Loop *loops; /* those with an index left, the oldest first */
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

static void *work(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        while (pool.loops)
            run_next_index(pool.loops);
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

void kl_parallel_for(int count, KlParallelFunc func, void *data)
{
    Loop loop = { func, data, count, .done = PTHREAD_COND_INITIALIZER };

    if (count == 1)
        func(0, data);
    if (count <= 1)
        return;
    pthread_once(&pool.started, start);
    pthread_mutex_lock(&pool.lock);
    *link_to(NULL) = &loop;
    pthread_cond_broadcast(&pool.work);
    while (loop.next < count)
        run_next_index(&loop);
    while (loop.finished < count)
        pthread_cond_wait(&loop.done, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_destroy(&loop.done);
}
