/* One backend in the comparison: its name, a bar split into upload, compute and download, and its
 * figures. */
#pragma once

#include "engine/client/comparison.h"

#include <gtk/gtk.h>

#define KL_TYPE_TIMING_ROW (kl_timing_row_get_type())
G_DECLARE_FINAL_TYPE(KlTimingRow, kl_timing_row, KL, TIMING_ROW, GtkBox)

/* Shows row @index of @rows. A bar of @full_ms fills the width, and a longer one fades out. */
void kl_timing_row_show(KlTimingRow *self, const GArray *rows, guint index, double full_ms);

/* A brief one has only the total of its figures. */
void kl_timing_row_set_brief(KlTimingRow *self, gboolean brief);

/* What to call a backend: "CPU", "GPU" and so on. Translated. */
const char *kl_device_title(const KlDeviceLabel *device);

/* Why a time is marked as interpreted. Translated. */
const char *kl_interpreted_hint(void);

/* "1.4×", "2500×". Free with g_free(). */
char *kl_format_ratio(double ratio);
