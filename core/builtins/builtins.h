/* The filters that are written in C. */
#pragma once

#include "filter/filter.h"

extern const KlFilter kl_filter_gaussian_blur, kl_filter_box_blur, kl_filter_sharpen,
    kl_filter_lens_blur, kl_filter_motion_blur, kl_filter_zoom_blur, kl_filter_median,
    kl_filter_denoise, kl_filter_curves, kl_filter_grayscale, kl_filter_picture, kl_filter_crop,
    kl_filter_straighten, kl_filter_rotate, kl_filter_flip, kl_filter_resize;

/* What the values of a KL_TOOL_FRAME keep of an input of that size. */
KlRect kl_frame_rect(const KlValue *values, KlSize input);

/* The rest are for graphs, and not for users. See also blend.h and masks/masks.h. */

/* From 8 bits to 16, or back. */
extern const KlFilter kl_filter_depth;

/* Has no input. Its value is one of a plan's pictures, which it decodes to 8 bits. */
extern const KlFilter kl_filter_load;

/* The same in 16 bits, stretched to that size, and in the colours of the profile in its second
 * value. */
extern const KlFilter kl_filter_layer;

/* Has no input. The data of its value is a profile; see colour-table.h. */
extern const KlFilter kl_filter_colour_table;

/* For views, drafts and overviews. With KL_SCALE_FOR_DISPLAY it writes KL_FORMAT_DISPLAY, through
 * the colour table that may be its further input. */
extern const KlFilter kl_filter_scale;

/* Its values. */
enum {
    KL_SCALE_SIZE,
    KL_SCALE_ENLARGING,
    KL_SCALE_FOR_DISPLAY,
};

/* Shrinking is always by area. */
typedef enum {
    KL_ENLARGE_CRISPLY, /* by area too */
    KL_ENLARGE_SMOOTHLY,
    KL_ENLARGE_CUBICALLY,
} KlEnlarging;
