/* The tool for straightening: a line that is drawn becomes level, or upright if it is nearer that.
 */
#pragma once

#include "window/view/image-layer.h"

#define KL_TYPE_LEVEL_LINE (kl_level_line_get_type())
G_DECLARE_FINAL_TYPE(KlLevelLine, kl_level_line, KL, LEVEL_LINE, KlImageLayer)
