#include "cli/progress-bar.h"

#include <unistd.h>

#define CLEAR_LINE "\r\033[K"
/* A line that wrapped could not be drawn over. */
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

enum {
    CELLS = 24
};

void kl_progress_bar_draw(double fraction, void *bar)
{
    KlProgressBar *self = bar;
    int percent = (int)(100 * (self->done + fraction) / self->total);

    if (self->total < 2 || percent + 1 == self->shown_percent || !isatty(STDERR_FILENO))
        return;

    g_autofree char *filled = g_strnfill(percent * CELLS / 100, '#');
    g_autofree char *name = g_filename_display_basename(self->path);

    for (char *c = name; *c; c++) {
        if (g_ascii_iscntrl(*c))
            *c = '?';
    }
    g_printerr(CLEAR_LINE WRAP_OFF "[%-*s] %3d%%  %d/%d  %s" WRAP_ON, CELLS, filled, percent,
               self->done + 1, self->total, name);
    self->shown_percent = percent + 1;
}

void kl_progress_bar_erase(KlProgressBar *self)
{
    if (self->shown_percent)
        g_printerr(CLEAR_LINE);
    self->shown_percent = 0;
}
