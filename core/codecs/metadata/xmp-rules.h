/* Which of XMP's properties an export may have. */
#pragma once

#include "image/metadata.h"

typedef struct {
    int needs;   /* a KlKeep; or more than any, if it never stays */
    KlPart part; /* what to call it where it is left out */
} KlXmpVerdict;

/* For the node at @path, such as "dc:creator[1]", within the namespace @schema. */
KlXmpVerdict kl_xmp_judge(const char *schema, const char *path, const char *value);
