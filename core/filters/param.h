/* A filter's parameter: the one description behind its slider, option, help text and checks. */
#pragma once

#include <glib.h>

typedef enum {
    KL_PARAM_INTEGER,
    KL_PARAM_NUMBER,
    KL_PARAM_CHOICE, /* its value is an index into the choices */
} KlParamType;

typedef enum {
    KL_UNIT_NONE,
    KL_UNIT_PIXELS, /* a length: a draft scales it, so the filter must accept fractions */
    KL_UNIT_PERCENT,
} KlUnit;

typedef struct {
    double min, max;
} KlRange;

typedef struct {
    const char *id;
    const char *label; /* untranslated */
} KlChoice;

typedef struct {
    const char *id;
    const char *label; /* untranslated */
    KlParamType type;
    KlUnit unit;
    KlRange valid;  /* what can be typed */
    KlRange slider; /* what can be dragged */
    double initial;
    const KlChoice *choices; /* ends with a NULL id */
} KlParam;

/* Reads and checks what a user typed. Fails with KL_ERROR_USAGE, and says what is valid. */
gboolean kl_param_parse(const KlParam *self, const char *text, double *value, GError **error);

/* The text that kl_param_parse() reads as @value. Free with g_free(). */
char *kl_param_format(const KlParam *self, double value);

/* Such as "a whole number from 1 to 1000", translated. Free with g_free(). */
char *kl_param_describe_valid(const KlParam *self);

/* Whether a user who typed @text meant the name @id: letter case and outer spaces don't matter. */
gboolean kl_name_matches(const char *text, const char *id);
