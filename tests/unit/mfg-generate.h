/* Random MFG programs that are well typed, and must give the same bits on every backend. */
#pragma once

#include <glib.h>

/* From the test's seed. Free with g_free(). */
char *test_mfg_generate(gboolean with_floats);
