#include "cli/progress-bar.h"

#include "base/stderr.h"

#include <unistd.h>

/* A line that wrapped could not be drawn over. */
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

enum {
    CELLS = 24
};

KlProgressBar kl_progress_bar_new(int total)
{
    return (KlProgressBar){ .total = total, .visible = total > 1 && isatty(STDERR_FILENO) };
}

void kl_progress_bar_draw(KlProgressBar *self, double ahead)
{
    int percent = (int)(100 * (self->done + ahead) / self->total);

    /* It never moves back, even if it is told less than before. */
    percent = MAX(percent, self->most_percent);
    if (!self->visible || percent + 1 == self->shown_percent)
        return;
    self->most_percent = percent;

    g_autofree char *filled = g_strnfill(percent * CELLS / 100, '#');
    g_autofree char *name = g_filename_display_basename(self->path);

    for (char *c = name; *c; c++) {
        if (g_ascii_iscntrl(*c))
            *c = '?';
    }
    kl_stderr_lock();
    g_printerr(KL_CLEAR_LINE WRAP_OFF "[%-*s] %3d%%  %d/%d  %s" WRAP_ON, CELLS, filled, percent,
               self->done + 1, self->total, name);
    kl_stderr_unlock();
    self->shown_percent = percent + 1;
}

void kl_progress_bar_erase(KlProgressBar *self)
{
    if (!self->shown_percent)
        return;
    kl_stderr_lock();
    g_printerr(KL_CLEAR_LINE);
    kl_stderr_unlock();
    self->shown_percent = 0;
}
