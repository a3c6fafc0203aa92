/* What a filter says while it runs goes to standard error. */
#pragma once

#include "render/pipeline.h"

/* The watch of cli/crash-report.h, which also passes on each warning, once, and what an MFG filter
 * prints: every time, or for work that @repeats, once. One thread at a time may use it. */
KlWatch kl_remarks_watch(gboolean repeats);
