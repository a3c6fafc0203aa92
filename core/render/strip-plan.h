/* How a graph can pass through in strips of whole rows. */
#pragma once

#include "render/route.h"

/* The height of a strip, which may be that of the result. */
int kl_strip_rows(const KlGraph *graph);

/* The last strip may have fewer @rows. */
KlRoute *kl_strip_route(const KlGraph *graph, int top, int rows);

/* A filter that reads anywhere needs its input whole, and in 16 bits that is large. So what comes
 * before it, and what comes after, had better pass in strips of their own. This gives the first
 * step before which to cut the recipe for that, which may be its end; or -1. */
int kl_strip_find_cut(const KlGraph *graph);
