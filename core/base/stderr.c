#include "base/stderr.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t restored = PTHREAD_COND_INITIALIZER;
static int muters;
static int saved_fd = -1;

static void restore(void)
{
    if (saved_fd < 0)
        return;
    dup2(saved_fd, STDERR_FILENO);
    close(saved_fd);
    saved_fd = -1;
}

void kl_stderr_mute(void)
{
    pthread_mutex_lock(&lock);
    if (muters++ == 0 && (saved_fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) >= 0) {
        int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

        if (nowhere >= 0) {
            dup2(nowhere, STDERR_FILENO);
            close(nowhere);
        }
    }
    pthread_mutex_unlock(&lock);
}

void kl_stderr_unmute(void)
{
    pthread_mutex_lock(&lock);
    if (--muters == 0) {
        restore();
        pthread_cond_broadcast(&restored);
    }
    pthread_mutex_unlock(&lock);
}

void kl_stderr_lock(void)
{
    pthread_mutex_lock(&lock);
    while (muters > 0)
        pthread_cond_wait(&restored, &lock);
}

void kl_stderr_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void kl_stderr_seize(void)
{
    pthread_mutex_lock(&lock);
    restore();
}
