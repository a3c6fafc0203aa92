#include "base/param.h"

#include "base/error.h"
#include "base/text.h"

#include <glib/gi18n-lib.h>
#include <math.h>

gboolean kl_name_matches(const char *text, const char *id)
{
    g_autofree char *clean = g_strstrip(g_strdup(text));

    return g_ascii_strcasecmp(clean, id) == 0;
}

static gboolean parse_choice(const KlParam *self, const char *text, double *value)
{
    for (int i = 0; self->choices[i].id; i++) {
        if (kl_name_matches(text, self->choices[i].id)) {
            *value = i;
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean parse_number(const KlParam *self, const char *text, double *value)
{
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    gboolean valid = end != text && kl_name_matches(end, "") && number >= self->valid.min &&
                     number <= self->valid.max &&
                     (self->type == KL_PARAM_NUMBER || number == floor(number));

    if (valid)
        *value = number;
    return valid;
}

gboolean kl_param_parse(const KlParam *self, const char *text, double *value, GError **error)
{
    if (self->type == KL_PARAM_CHOICE ? parse_choice(self, text, value)
                                      : parse_number(self, text, value))
        return TRUE;

    g_autofree char *valid = kl_param_describe_valid(self);

    /* Translators: such as "width cannot be “0”. Valid: a whole number from 1 to 1000". */
    return kl_fail(error, KL_ERROR_USAGE, _("%s cannot be “%s”. Valid: %s"), self->id, text, valid);
}

char *kl_param_format(const KlParam *self, const double *value)
{
    if (self->type == KL_PARAM_CHOICE)
        return g_strdup(self->choices[(int)*value].id);
    return kl_text_from_number(*value);
}

char *kl_param_describe_valid(const KlParam *self)
{
    if (self->type == KL_PARAM_INTEGER)
        return g_strdup_printf(_("a whole number from %g to %g"), self->valid.min, self->valid.max);
    if (self->type == KL_PARAM_NUMBER)
        return g_strdup_printf(_("a number from %g to %g"), self->valid.min, self->valid.max);

    GString *list = g_string_new(NULL);

    for (const KlChoice *choice = self->choices; choice->id; choice++)
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", choice->id);
    return g_string_free(list, FALSE);
}
