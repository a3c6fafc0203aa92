/* A filter's parameter: the one description behind its slider, option, help text and checks. */
#pragma once

#include "base/curve.h"
#include "base/number-list.h"

#include <math.h>

#define KL_MAX_PARAMS 32
#define KL_MAX_PARAM_VALUES 4
#define KL_MAX_PARAM_COLORS 16
#define KL_MAX_PARAM_FILE_BYTES (256 << 20)

/* Up to KL_PARAM_ANGLE, a value is one number. */
typedef enum {
    KL_PARAM_INTEGER,
    KL_PARAM_NUMBER,
    KL_PARAM_CHOICE,  /* its value is an index into the choices */
    KL_PARAM_SWITCH,  /* 0 or 1 */
    KL_PARAM_ANGLE,   /* radians from -π to π: 0 points right, and more turns clockwise */
    KL_PARAM_POINT,   /* two values: x and y, each from 0 to 1 across the image; see valid */
    KL_PARAM_COLOR,   /* four values: red, green, blue and alpha, each from 0 to 1 */
    KL_PARAM_RATIO,   /* two values: a width and a height; or zeros for any proportions */
    KL_PARAM_CURVE,   /* its data is a KlCurve's */
    KL_PARAM_FILE,    /* its data is a picture's file, named by its absolute path; or NULL */
    KL_PARAM_STROKES, /* its data is that of base/painting.h */
    KL_PARAM_LIST,    /* its data is that of base/number-list.h; or NULL, for the filter's own */
} KlParamType;

typedef enum {
    KL_UNIT_NONE,
    KL_UNIT_PIXELS, /* a length: a draft scales it, so the filter must accept fractions */
    KL_UNIT_PERCENT,
} KlUnit;

typedef struct {
    double min, max;
} KlRange;

/* The nearest multiple of 1 / @steps, or else that end of the @range. Never minus zero. */
double kl_round_within(double number, double steps, KlRange range);

/* The same direction, from -π to π. People round π up, and do not mean its other end by that. */
static inline double kl_angle_wrap(double radians)
{
    return fabs(radians) <= 3.1416 ? CLAMP(radians, -G_PI, G_PI)
                                   : remainder(radians, 2 * G_PI) + 0.0;
}

typedef struct {
    const char *id;
    const char *label; /* untranslated */
} KlChoice;

typedef struct {
    const char *id;
    const char *label; /* untranslated */
    KlParamType type;
    KlUnit unit;
    KlRange valid;  /* what can be typed. A point may always be anywhere in the image */
    KlRange slider; /* what can be dragged */
    double initial[KL_MAX_PARAM_VALUES];
    const KlChoice *choices; /* ends with a NULL id */
    gboolean is_optional;    /* zero leaves it out; or a file need not be named */
    gboolean needs_mask;     /* a switch that is neither shown nor written where there is none */
    gboolean is_rare;        /* it is written only if it differs from the default */
    gboolean per_color;      /* a list of one number, or of one each for red, green and blue */
    const guint32 *colors;   /* along its slider, evenly spaced, as 0xRRGGBB; or NULL */
    int n_colors;
    const char *placeholder; /* what stands for a list that is not set, to be shown; or NULL */
} KlParam;

static inline int kl_param_count_values(const KlParam *self)
{
    if (self->type == KL_PARAM_POINT || self->type == KL_PARAM_RATIO)
        return 2;
    return self->type == KL_PARAM_COLOR ? 4 : 1;
}

/* Of each coordinate of a point. */
static inline KlRange kl_param_point_range(const KlParam *self)
{
    return (KlRange){ MIN(self->valid.min, 0), MAX(self->valid.max, 1) };
}

static inline gsize kl_param_value_bytes(const KlParam *self)
{
    return kl_param_count_values(self) * sizeof(double);
}

static inline gboolean kl_param_is_whole(const KlParam *self)
{
    return self->type == KL_PARAM_INTEGER || self->type == KL_PARAM_CHOICE ||
           self->type == KL_PARAM_SWITCH;
}

/* What a parameter is set to. A filter's values are an array, with one for each parameter. */
typedef struct {
    double numbers[KL_MAX_PARAM_VALUES]; /* zero beyond those that its type has */
    KlData *data;                        /* for what is not numbers; borrowed, or NULL */
    gboolean is_relative; /* a length, in percent of the picture's longer side. No job has one */
} KlValue;

static inline KlValue kl_param_initial(const KlParam *self)
{
    KlValue value = { 0 };

    memcpy(value.numbers, self->initial, kl_param_value_bytes(self));
    return value;
}

/* Mixes the contents of @count @values into @key. */
KlKey kl_values_key(KlKey key, const KlValue *values, int count);

static inline gboolean kl_param_is_initial(const KlParam *self, KlValue value)
{
    KlValue initial = kl_param_initial(self);

    return kl_values_key(0, &value, 1) == kl_values_key(0, &initial, 1);
}

/* The length @value in pixels, within its range, for a picture of @size. */
double kl_param_pixels(const KlParam *self, KlValue value, KlSize size);

/* Reads and checks what a user typed. The caller gets a reference to the data of @value. Fails with
 * KL_ERROR_USAGE, and says what is valid; or as reading a file does. */
gboolean kl_param_parse(const KlParam *self, const char *text, KlValue *value, GError **error);

/* The value for the file at @path, which if relative starts from @folder, or else the current one.
 * An empty @path is no file. An error names the file. */
gboolean kl_value_read_file(const char *path, const char *folder, KlValue *value, GError **error);

/* The text that kl_param_parse() reads as exactly @value. It has no comma. Free with g_free(). */
char *kl_param_format(const KlParam *self, KlValue value);

/* Such as "a whole number from 1 to 1000", translated. Free with g_free(). */
char *kl_param_describe_valid(const KlParam *self);

/* @count numbers such as 0.5x0.25, each within @range; and the reverse. Free with g_free(). */
gboolean kl_numbers_parse(const char *text, int count, KlRange range, double *value);
char *kl_numbers_format(const double *value, int count);

/* Whether a user who typed @text meant the name @id: letter case and outer spaces don't matter. */
gboolean kl_name_matches(const char *text, const char *id);
