/* Turns an MFG filter into a .cl filter, for people to read and to tune. It is the program as it
 * was written, with none of the passes that make it fast. to-cl/writer.h has a map. */
#pragma once

#include "scripts/script.h"

/* The source has the pictures of @filter, and its path but for the extension. Loads no driver.
 * Fails with KL_ERROR_PROGRAM, and says why, if a .cl filter cannot do the same. */
KlFilterSource *kl_mfg_to_cl(const KlFilter *filter, GError **error);
