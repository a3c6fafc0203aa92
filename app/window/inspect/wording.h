/* How tensors and work-groups are put into words. Free each with g_free(). */
#pragma once

#include "filter/news.h"

/* Such as "f32v2 · 640 × 480". */
char *kl_tensor_describe_shape(const KlTensorFacts *facts);

/* Such as "0 to 0.75". */
char *kl_tensor_describe_range(const KlTensorFacts *facts);

/* The numbers of its element. */
char *kl_tensor_describe_element(const KlTensorFacts *facts);

/* Such as "16 × 8"; a dash for none. */
char *kl_group_describe(KlSize group);
