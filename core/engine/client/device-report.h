/* What `kernlens-cli devices` prints, for a program that must not load a driver itself. A helper
 * finds it out. Use it on the main thread. */
#pragma once

#include <gio/gio.h>

void kl_device_report_async(GCancellable *cancel, GAsyncReadyCallback callback, void *data);

/* Lines of plain text; free with g_free(). If a driver crashed or hung, the text says so. It is
 * NULL only if cancelled. */
char *kl_device_report_finish(GAsyncResult *result, GError **error);

/* The same for an array of KlDeviceLabel, in the order of kl_comparison_rows(). It is empty if the
 * drivers crash or hang. */
void kl_device_list_async(GCancellable *cancel, GAsyncReadyCallback callback, void *data);
GArray *kl_device_list_finish(GAsyncResult *result, GError **error);
