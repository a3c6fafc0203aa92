/* A thread waits for the signals, as a handler could do next to nothing, and drivers replace
 * handlers with their own. */
#include "base/interrupt.h"

#include "base/file.h"

#include <pthread.h>

typedef struct {
    sigset_t signals;
    void (*last_words)(void *data);
    void *data;
} Watch;

void kl_interrupt_add_signals(sigset_t *set)
{
    static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action;

        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(set, numbers[i]);
    }
}

static void *wait_for_signal(void *data)
{
    const Watch *watch = data;
    int number = 0;

    sigwait(&watch->signals, &number);
    kl_new_file_abandon_all();
    if (watch->last_words)
        watch->last_words(watch->data);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &watch->signals, NULL);
    raise(number);
    return NULL;
}

void kl_interrupt_watch(void (*last_words)(void *data), void *data)
{
    static Watch watch;
    pthread_t thread;

    watch = (Watch){ .last_words = last_words, .data = data };
    sigemptyset(&watch.signals);
    kl_interrupt_add_signals(&watch.signals);
    pthread_sigmask(SIG_BLOCK, &watch.signals, NULL);
    if (pthread_create(&thread, NULL, wait_for_signal, &watch) == 0)
        pthread_detach(thread);
    else
        pthread_sigmask(SIG_UNBLOCK, &watch.signals, NULL);
}
