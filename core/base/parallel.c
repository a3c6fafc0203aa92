/* This uses POSIX threads rather than GLib's, whose locks ThreadSanitizer cannot see. */
#include "base/parallel.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>

enum {
    MAX_THREADS = 64
};

static struct {
    pthread_once_t started;
    int threads;
    pthread_mutex_t turn; /* held for a whole loop, so that loops run one at a time */
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t work, done;
    KlParallelFunc func;
    void *data;
    int count, next, finished;
} pool = {
    .started = PTHREAD_ONCE_INIT,
    .turn = PTHREAD_MUTEX_INITIALIZER,
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .work = PTHREAD_COND_INITIALIZER,
    .done = PTHREAD_COND_INITIALIZER,
};

/* Runs indices until none is left. Called with the lock held. */
static void drain(void)
{
    while (pool.next < pool.count) {
        KlParallelFunc func = pool.func;
        void *data = pool.data;
        int index = pool.next++;

        pthread_mutex_unlock(&pool.lock);
        func(index, data);
        pthread_mutex_lock(&pool.lock);
        if (++pool.finished == pool.count)
            pthread_cond_signal(&pool.done);
    }
}

static void *work(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        drain();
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
    if (count == 1) {
        func(0, data);
        return;
    }
    pthread_once(&pool.started, start);
    pthread_mutex_lock(&pool.turn);
    pthread_mutex_lock(&pool.lock);
    pool.func = func;
    pool.data = data;
    pool.count = count;
    pool.next = pool.finished = 0;
    pthread_cond_broadcast(&pool.work);
    drain();
    while (pool.finished < pool.count)
        pthread_cond_wait(&pool.done, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
    pthread_mutex_unlock(&pool.turn);
}
