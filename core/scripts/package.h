/* An .mar package: a ZIP of the folder of an MFG filter. It is only ever unpacked into memory. */
#pragma once

#include <glib.h>

#define KL_MAX_PACKAGE_BYTES (64 << 20) /* packed, and unpacked too */
#define KL_MAX_PACKAGE_ENTRIES 1000

/* Returns name → GBytes, with the name of the package's folder dropped. */
GHashTable *kl_package_unpack(GBytes *zip, GError **error);

/* The first .mfg file of @files by name. The result is one of its keys. */
const char *kl_package_find_script(GHashTable *files, GError **error);
