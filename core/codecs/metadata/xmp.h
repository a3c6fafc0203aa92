/* XMP on its way from the opened file to the exported one, through Exempi. A packet counts as
 * damaged beyond 4 MiB, 20,000 elements and attributes, or 64 levels. */
#pragma once

#include "base/rect.h"
#include "image/metadata.h"

typedef struct {
    GBytes *packet;  /* or NULL */
    GPtrArray *more; /* further packets, which fill in what that lacks */
    GBytes *iptc;    /* or NULL; likewise, for a format that has only XMP */
    KlKeep keep;
    KlSize size; /* this and the next are of the export's stored pixels */
    int orientation;
    gsize max_bytes;
    gboolean reframed; /* so a panorama's tags would put it in the wrong place */
} KlXmpExport;

/* The packet to write, or NULL. Adds what it leaves out to @left_out. */
GBytes *kl_xmp_for_export(const KlXmpExport *export, KlParts *left_out);

/* A packet with only the Dublin Core property @name. @text is in UTF-8. */
GBytes *kl_xmp_new_credit(const char *name, const char *text);
