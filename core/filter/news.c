#include "filter/news.h"

void kl_job_tell(const KlJob *job, const KlNews *news)
{
    if (job->watch && job->watch->heard)
        job->watch->heard(job->filter, news, job->watch->data);
}

void kl_job_warn(const KlJob *job, const char *format, ...)
{
    va_list args;

    va_start(args, format);

    g_autofree char *text = g_strdup_vprintf(format, args);

    va_end(args);
    kl_job_tell(job, &(KlNews){ KL_NEWS_WARNING, text });
}

void kl_job_note_launch(const KlJob *job, const char *kernel, KlLaunchFacts facts)
{
    kl_job_tell(job, &(KlNews){ KL_NEWS_LAUNCH, kernel, facts });
}

KlSize kl_job_group(const KlJob *job, KlSize usual, gboolean is_flat, int most_items)
{
    KlSize wished = job->watch && job->watch->wishes ? job->watch->wishes->group : (KlSize){ 0 };
    int items = wished.width * wished.height;

    if (items == 0 || items > most_items)
        return usual;
    return is_flat ? (KlSize){ items, 1 } : wished;
}
