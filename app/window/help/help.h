/* The windows about Kernlens itself: its keys, and what a bug report needs. */
#pragma once

#include "compute/backend.h"

#include <gtk/gtk.h>

void kl_help_show_shortcuts(GtkWindow *parent);
void kl_help_show_about(GtkWindow *parent, KlBackend in_use);
