/* Keys, which stand for contents; and values that are not numbers, such as a picture's file. */
#pragma once

#include <glib.h>

/* A hash that is long enough for things with equal keys to be taken as equal. */
typedef guint64 KlKey;

/* Each bit of either argument reaches every bit of the result. The constants are SplitMix64's. */
static inline KlKey kl_key_mix(KlKey key, guint64 more)
{
    key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9 + more + 0x9e3779b97f4a7c15;
    key = (key ^ key >> 27) * 0x94d049bb133111eb;
    return key ^ key >> 31;
}

/* Reference counted and immutable, so any thread may use it. */
typedef struct {
    GBytes *bytes;
    char *name; /* a file's; or empty */
    KlKey key;  /* of the bytes */
} KlData;

KlData *kl_data_new(GBytes *bytes, const char *name);

/* Both take NULL. */
KlData *kl_data_ref(KlData *self);
void kl_data_unref(KlData *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlData, kl_data_unref)
