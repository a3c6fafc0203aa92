/* From what files hold to Exempi's trees. The caller has started Exempi, and holds its lock. */
#pragma once

#include "codecs/metadata/xmp.h"

#include <exempi/xmp.h>

/* All that @export's packets and IPTC data say; of two values for one property, the first. Adds
 * what it passes over to @left_out. Returns NULL if none of them can be read. */
XmpPtr kl_xmp_gather(const KlXmpExport *export, KlParts *left_out);

typedef void (*KlXmpVisit)(const char *schema, const char *path, const char *value, guint32 options,
                           void *data);

/* A node comes straight after the one that it is in. */
void kl_xmp_for_each_node(XmpPtr xmp, KlXmpVisit visit, void *data);

static inline gboolean kl_xmp_is_top_level(const char *path)
{
    return !strpbrk(path, "/[");
}
