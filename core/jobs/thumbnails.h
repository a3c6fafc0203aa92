/* A small picture of what each filter does to an image. */
#pragma once

#include "image/image.h"

/* @image itself in KL_FORMAT_DISPLAY, within @bounds. Runs on the CPU. */
KlImage *kl_thumbnail_plain(KlImage *image, KlSize bounds, GError **error);

/* One KlImage in KL_FORMAT_DISPLAY for each of kl_offers(), each within @bounds. Runs on the CPU.
 */
GPtrArray *kl_thumbnails_render(KlImage *image, KlSize bounds, GError **error);
