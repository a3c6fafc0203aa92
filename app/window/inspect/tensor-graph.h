/* A small graph of a 1-D tensor, with a bar for each element. */
#pragma once

#include "filter/news.h"

#include <gtk/gtk.h>

/* Copies @facts. A screen reader says @name. */
GtkWidget *kl_tensor_graph_new(const KlTensorFacts *facts, const char *name);
