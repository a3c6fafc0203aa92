/* The words of each language, and what they mean. */
#pragma once

#include "assist/scanner.h"

/* Where a word can stand. */
typedef enum {
    KL_IN_CODE = 1 << 0,
    KL_IN_TYPE = 1 << 1,    /* in code too: a type, or a qualifier of one */
    KL_IN_MEMBER = 1 << 2,  /* after a point */
    KL_IN_MARKED = 1 << 3,  /* after MFG's @, or the # of C */
    KL_IN_COMMENT = 1 << 4, /* as its first word */
    KL_IN_HINT = 1 << 5,    /* after "kernlens:" */
    KL_IN_PARAM = 1 << 6,   /* after "param NAME:" */
    KL_IN_BIND = 1 << 7,    /* after "bind NAME:" */
} KlSpot;

/* Words that share a sentence. */
typedef struct {
    KlSpot spot;
    const char *names; /* with a space between them. A # stands for nothing, 2, 3, 4, 8 and 16 */
    const char *usage; /* a $ stands for the name; NULL for just that */
    const char *description;
} KlFamily;

/* Each ends with one that has no names. */
extern const KlFamily kl_glossary_mfg[], kl_glossary_opencl[];

typedef struct {
    const char *name;
    const KlFamily *family;
} KlGlossaryEntry;

/* An array of KlGlossaryEntry in the order of their names, which lasts for ever. */
const GArray *kl_glossary_entries(KlLanguage language);
