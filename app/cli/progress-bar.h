/* One line on standard error that shows how far a batch is. It draws only on a terminal. */
#pragma once

#include <glib.h>

typedef struct {
    int done, total; /* files */
    const char *path;
    int shown_percent; /* plus one; 0 while nothing is on screen */
} KlProgressBar;

/* @fraction is of the file at hand. Has the signature of KlProgress's report(). */
void kl_progress_bar_draw(double fraction, void *bar);

/* Makes room for a message. */
void kl_progress_bar_erase(KlProgressBar *self);
