#include "window/inspect/wording.h"

#include <glib/gi18n.h>
#include <math.h>

/* As in code, with a point in any language. A whole number keeps all its digits. */
static char *format_number(const KlTensorFacts *facts, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    gboolean is_whole = !facts->is_float || (number == floor(number) && fabs(number) < 1e10);

    return g_strdup(g_ascii_formatd(text, sizeof text, is_whole ? "%.0f" : "%.6g", number));
}

char *kl_tensor_describe_shape(const KlTensorFacts *facts)
{
    g_autofree char *type = g_utf8_make_valid(facts->type, -1);

    if (facts->is_flat)
        return g_strdup_printf("%s · %d", type, facts->size.width);
    return g_strdup_printf("%s · %d × %d", type, facts->size.width, facts->size.height);
}

char *kl_tensor_describe_range(const KlTensorFacts *facts)
{
    g_autofree char *least = format_number(facts, facts->range.min);
    g_autofree char *greatest = format_number(facts, facts->range.max);

    if (facts->n_not_finite > 0)
        return g_strdup_printf(_("from %s to %s, with NaN or infinity"), least, greatest);
    /* Translators: the least and the greatest value in a tensor. */
    return g_strdup_printf(_("from %s to %s"), least, greatest);
}

char *kl_tensor_describe_element(const KlTensorFacts *facts)
{
    GString *text = g_string_new(NULL);

    for (int lane = 0; lane < facts->lanes; lane++) {
        g_autofree char *number = format_number(facts, facts->element[lane]);

        g_string_append_printf(text, "%s%s", lane ? ", " : "", number);
    }
    return g_string_free(text, FALSE);
}

char *kl_group_describe(KlSize group)
{
    return group.width > 0 ? g_strdup_printf("%d × %d", group.width, group.height) : g_strdup("–");
}
