/* One line on standard error that shows how far a batch is. It draws only on a terminal. */
#pragma once

#include <glib.h>

#define KL_CLEAR_LINE "\r\033[K"

typedef struct {
    int done, total; /* files */
    const char *path;
    gboolean visible;
    int most_percent;
    int shown_percent; /* plus one; 0 while nothing is on screen */
} KlProgressBar;

KlProgressBar kl_progress_bar_new(int total);

/* @ahead is how many files' worth of work is done besides the finished files. */
void kl_progress_bar_draw(KlProgressBar *self, double ahead);

/* Makes room for a message. */
void kl_progress_bar_erase(KlProgressBar *self);
