/* The backends, devices and drivers of this computer, for people to read. */
#pragma once

#include <glib.h>

/* Lines of plain text, with advice if a GPU is missing. It loads the drivers, unless it is given
 * the @failure that this ended in before. Free with g_free(). */
char *kl_describe_devices(const GError *failure);
