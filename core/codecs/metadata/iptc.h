/* IPTC's data sets: the captions, credits and keywords of news photographs, from before XMP. */
#pragma once

#include "image/metadata.h"

/* What an export may have of @iptc, or NULL. Adds the rest to @left_out. @iptc may be NULL, and
 * counts as damaged beyond 1 MiB. */
GBytes *kl_iptc_for_export(GBytes *iptc, KlKeep keep, KlParts *left_out);

/* The texts of each data set @tag of the application record, in UTF-8. Free with g_strfreev(). */
char **kl_iptc_texts(GBytes *iptc, int tag);

#define KL_IPTC_TAGS 256

/* Whether that record says anything besides the data sets that are marked in @tags. */
gboolean kl_iptc_has_more_than(GBytes *iptc, const gboolean tags[KL_IPTC_TAGS]);
