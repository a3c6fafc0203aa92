/* This uses POSIX threads rather than GLib's, whose locks ThreadSanitizer cannot see. */
#include "mfg/backends/native.h"

#include "base/parallel.h"
#include "base/path.h"
#include "mfg/backends/bundle.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    /* Code that nothing uses is kept for a while, as the next version of a filter may want it. */
    MAX_IDLE = 48,
    MAX_COMPILERS = 4,
    STOP_PERIOD_US = 20000,
};

typedef enum {
    UNWANTED,
    QUEUED,
    COMPILING,
    FINISHED,
} State;

struct KlNative {
    GBytes *spec;
    int users;
    State state;
    KlNativeKernel *kernel; /* atomic */
    void *owner;
};

static struct {
    pthread_once_t loaded;
    const KlGenerator *generator;
    pthread_mutex_t lock; /* guards what follows, and every KlNative */
    pthread_cond_t finished;
    GHashTable *known; /* spec → KlNative */
    GQueue queue, idle;
    int compilers;
} shared = {
    .loaded = PTHREAD_ONCE_INIT,
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .finished = PTHREAD_COND_INITIALIZER,
};

/* A driver may bring another version of LLVM, so the module keeps its symbols to itself. */
static void load_module(void)
{
    g_autofree char *path = kl_path_of_companion(KL_GENERATOR_FILE);
    void *module = g_strcmp0(g_getenv("KERNLENS_NATIVE"), "0") == 0
                       ? NULL
                       : dlopen(path, RTLD_NOW | RTLD_LOCAL);

    shared.generator = module ? dlsym(module, KL_GENERATOR_SYMBOL) : NULL;
}

static int compare_names(const void *name, const void *bundled)
{
    return strcmp(name, ((const KlBundledKernel *)bundled)->name);
}

static KlNative *new_native(GBytes *spec)
{
    g_autofree char *name = kl_kernel_spec_name(spec);
    const KlBundledKernel *bundled = bsearch(name, kl_bundled_kernels, kl_n_bundled_kernels,
                                             sizeof *kl_bundled_kernels, compare_names);
    KlNative *self = g_new0(KlNative, 1);

    *self = (KlNative){ g_bytes_ref(spec), 0, bundled ? FINISHED : UNWANTED,
                        bundled ? bundled->kernel : NULL };
    g_hash_table_insert(shared.known, self->spec, self);
    return self;
}

KlNative *kl_native_get(GBytes *spec)
{
    pthread_mutex_lock(&shared.lock);
    if (!shared.known)
        shared.known = g_hash_table_new(g_bytes_hash, g_bytes_equal);

    KlNative *self = g_hash_table_lookup(shared.known, spec);

    self = self ? self : new_native(spec);
    if (self->users++ == 0)
        g_queue_remove(&shared.idle, self);
    pthread_mutex_unlock(&shared.lock);
    g_bytes_unref(spec);
    return self;
}

/* With the lock held. */
static void drop_user(KlNative *self)
{
    if (--self->users > 0)
        return;
    if (self->state == QUEUED) {
        g_queue_remove(&shared.queue, self);
        self->state = UNWANTED;
    }
    g_queue_push_head(&shared.idle, self);
    if (shared.idle.length <= MAX_IDLE)
        return;

    KlNative *oldest = g_queue_pop_tail(&shared.idle);

    g_hash_table_remove(shared.known, oldest->spec);
    if (oldest->owner)
        shared.generator->unload(oldest->owner);
    g_bytes_unref(oldest->spec);
    g_free(oldest);
}

void kl_native_release(KlNative *self)
{
    pthread_mutex_lock(&shared.lock);
    drop_user(self);
    pthread_mutex_unlock(&shared.lock);
}

const KlKernelSpec *kl_native_spec(const KlNative *self)
{
    return g_bytes_get_data(self->spec, NULL);
}

/* Compiles the first of the queue. Called with the lock held. */
static void compile_next(void)
{
    KlNative *self = g_queue_pop_head(&shared.queue);
    KlNativeKernel *kernel = NULL;
    void *owner = NULL;

    self->users++;
    self->state = COMPILING;
    pthread_mutex_unlock(&shared.lock);
    pthread_once(&shared.loaded, load_module);
    if (shared.generator)
        kernel = shared.generator->load(kl_native_spec(self), &owner);
    pthread_mutex_lock(&shared.lock);
    self->owner = owner;
    self->state = FINISHED;
    __atomic_store_n(&self->kernel, kernel, __ATOMIC_RELEASE);
    drop_user(self);
    pthread_cond_broadcast(&shared.finished);
}

static void *compile_all(void *unused)
{
    pthread_mutex_lock(&shared.lock);
    while (shared.queue.length > 0)
        compile_next();
    shared.compilers--;
    pthread_mutex_unlock(&shared.lock);
    return NULL;
}

void kl_native_start(KlNative *self)
{
    pthread_t thread;

    pthread_mutex_lock(&shared.lock);
    if (self->state == UNWANTED) {
        self->state = QUEUED;
        g_queue_push_tail(&shared.queue, self);
        if (shared.compilers < MIN(kl_parallel_threads(), MAX_COMPILERS) &&
            pthread_create(&thread, NULL, compile_all, NULL) == 0) {
            pthread_detach(thread);
            shared.compilers++;
        }
    }
    pthread_mutex_unlock(&shared.lock);
}

void kl_native_wait(KlNative *self, const int *stop)
{
    pthread_mutex_lock(&shared.lock);
    while (self->state != FINISHED && !g_atomic_int_get(stop)) {
        gint64 due_us = g_get_real_time() + STOP_PERIOD_US;

        if (shared.compilers == 0)
            compile_next();
        else
            pthread_cond_timedwait(
                &shared.finished, &shared.lock,
                &(struct timespec){ due_us / G_USEC_PER_SEC, due_us % G_USEC_PER_SEC * 1000 });
    }
    pthread_mutex_unlock(&shared.lock);
}

KlNativeKernel *kl_native_kernel(const KlNative *self)
{
    return __atomic_load_n(&self->kernel, __ATOMIC_ACQUIRE);
}
