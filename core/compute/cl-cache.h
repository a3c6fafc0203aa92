/* Drivers' binaries, kept in the user's cache folder. Any thread or process may use it at any time,
 * and nothing here fails: what cannot be read or written is only not cached. */
#pragma once

#include "compute/cl-devices.h"

/* Beyond this, the entries that were used longest ago go. */
#define KL_CL_CACHE_BYTES (64 << 20)

/* Stands for everything that a binary depends on. Free with g_free(). */
char *kl_cl_cache_key(const KlClDevice *device, const char *source, const char *options);

/* Exactly what was stored under @key, or NULL. */
GBytes *kl_cl_cache_load(const char *key);

/* An entry is set aside while a driver reads it, and put back if that went well. So a binary that
 * crashes the driver does so only once. */
void kl_cl_cache_set_aside(const char *key);
void kl_cl_cache_put_back(const char *key);

void kl_cl_cache_store(const char *key, GBytes *binary);
