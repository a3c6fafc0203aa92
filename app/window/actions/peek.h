/* Holding a key shows the image without its filters. */
#pragma once

#include "window/view/image-view.h"

void kl_peek_listen(GtkWindow *window, KlImageView *view);
