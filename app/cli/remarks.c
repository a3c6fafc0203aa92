#include "cli/remarks.h"

#include "base/stderr.h"
#include "cli/cli.h"
#include "cli/crash-report.h"
#include "cli/progress-bar.h"
#include "filter/news.h"

#include <unistd.h>

static gboolean is_new(const KlFilter *filter, const char *text)
{
    static GHashTable *said;

    if (!said)
        said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return g_hash_table_add(said, g_strconcat(filter->id, "\n", text, NULL));
}

static void say(const KlFilter *filter, const char *text)
{
    if (isatty(STDERR_FILENO)) {
        kl_stderr_lock();
        g_printerr(KL_CLEAR_LINE); /* the progress bar */
        kl_stderr_unlock();
    }
    kl_cli_say_of(filter->id, text);
}

static void say_once(const KlFilter *filter, const KlNews *news, void *data)
{
    if ((news->kind == KL_NEWS_WARNING || news->kind == KL_NEWS_PRINT) &&
        is_new(filter, news->text))
        say(filter, news->text);
}

static void say_each_print(const KlFilter *filter, const KlNews *news, void *data)
{
    if (news->kind == KL_NEWS_PRINT)
        say(filter, news->text);
    else
        say_once(filter, news, data);
}

KlWatch kl_remarks_watch(gboolean repeats)
{
    KlWatch watch = kl_crash_report_watch;

    watch.kernels.heard = repeats ? say_once : say_each_print;
    return watch;
}
