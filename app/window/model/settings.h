/* What the window remembers from one start to the next. The keys are described in
 * data/org.kernlens.Kernlens.gschema.xml. */
#pragma once

#include <gio/gio.h>

/* Call it once, before the next. Fails if the program has been parted from its schema. */
gboolean kl_settings_load(GError **error);

/* Borrowed. */
GSettings *kl_settings(void);
