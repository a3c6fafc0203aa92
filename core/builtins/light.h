/* The way into linear light and back, for the blurs on the CPU. */
#pragma once

#include "builtins/backends.h"

/* What pixels of @format become. In 16 bits of light, the darkest 8-bit levels are still 20 apart;
 * faint pixels and 16-bit ones need floats. */
static inline KlFormat kl_light_format(KlFormat format)
{
    return format == KL_FORMAT_OPAQUE8 ? KL_FORMAT_OPAQUE16 : KL_FORMAT_FLOAT;
}

/* From @count pixels of the job's own format to @light in that @format or in floats; and back. */
void kl_light_load(const KlJob *job, void *light, KlFormat format, const void *src, int count);
void kl_light_store(const KlJob *job, void *dst, const void *light, KlFormat format, int count);
