/* A list of numbers as the value of a parameter, such as the weights of a convolution. */
#pragma once

#include "base/data.h"

#define KL_MAX_LIST_NUMBERS 4096

/* Reads finite numbers, or fractions such as 1/9, each perhaps with C's suffix f. Spaces, x,
 * commas, semicolons and any brackets part them. The caller gets a reference to @list, which holds
 * an array of doubles; or NULL if @text has no number. */
gboolean kl_number_list_parse(const char *text, KlData **list);

/* The numbers, which @list owns. NULL has none. */
const double *kl_number_list_from_data(const KlData *list, int *count);
