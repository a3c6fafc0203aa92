/* Pictures that Kernlens makes by itself. Both are opaque, 8-bit, and the same on every run. */
#pragma once

#include "image/image.h"

/* Mountains, pines and a lake at sunset: what the window shows before a file is opened. */
KlImage *kl_generate_sample(GError **error);

/* Noise over hard-edged blocks of many sizes, which shows up any blur's errors. */
KlImage *kl_generate_test_pattern(KlSize size, GError **error);

/* Well-mixed bits from two numbers. */
static inline guint32 kl_hash(guint32 a, guint32 b)
{
    guint32 h = (a * 0x9e3779b1U) ^ ((b + 0x7f4a7c15U) * 0x85ebca6bU);

    h = (h ^ (h >> 15)) * 0x2c1b3c6dU;
    h = (h ^ (h >> 12)) * 0x297a2d39U;
    return h ^ (h >> 15);
}
