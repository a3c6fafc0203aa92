#include "scripts/regroup.h"

#define REQUIRED_SIZE "reqd_work_group_size\\s*+\\(\\s*+(\\w++)\\s*+,\\s*+(\\w++)\\s*+,"
#define DEFINED_NUMBER                                                                             \
    "^([ \\t]*+#[ \\t]*+define[ \\t]++(\\w++)[ \\t]++\\(?)\\d++(?=[uU]?\\)?[ \\t]*+(/[/*]|$))"

static void wish(GHashTable *numbers, const char *name, int number)
{
    if (!g_hash_table_contains(numbers, name))
        g_hash_table_insert(numbers, g_strdup(name), GINT_TO_POINTER(number));
}

/* Whether a side that is @written so can be @wanted. */
static gboolean can_be(const char *written, int wanted)
{
    return !g_ascii_isdigit(*written) || g_ascii_strtoll(written, NULL, 10) == wanted;
}

/* From names to the numbers that they should have. The first kernel to use a name decides. */
static GHashTable *find_numbers(const char *text, KlSize group)
{
    GHashTable *numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GRegex) pattern = g_regex_new(REQUIRED_SIZE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *width = g_match_info_fetch(match, 1);
        g_autofree char *height = g_match_info_fetch(match, 2);
        KlSize size = g_str_equal(height, "1") ? (KlSize){ group.width * group.height, 1 } : group;

        if (can_be(width, size.width) && can_be(height, size.height) &&
            (size.width == size.height || !g_str_equal(width, height))) {
            wish(numbers, width, size.width);
            wish(numbers, height, size.height);
        }
    }
    return numbers;
}

static gboolean redefine(const GMatchInfo *match, GString *text, void *numbers)
{
    g_autofree char *name = g_match_info_fetch(match, 2);
    int number = GPOINTER_TO_INT(g_hash_table_lookup(numbers, name));
    g_autofree char *kept = g_match_info_fetch(match, number ? 1 : 0);

    g_string_append(text, kept);
    if (number)
        g_string_append_printf(text, "%d", number);
    return FALSE;
}

char *kl_opencl_text_with_group(const char *text, KlSize group)
{
    g_autoptr(GHashTable) numbers = find_numbers(text, group);
    g_autoptr(GRegex) pattern =
        g_regex_new(DEFINED_NUMBER, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *changed =
        g_regex_replace_eval(pattern, text, -1, 0, 0, redefine, numbers, NULL);

    return changed && !g_str_equal(changed, text) ? g_steal_pointer(&changed) : NULL;
}

const KlFilter *kl_filter_with_group(const KlFilter *filter, KlSize group, GError **error)
{
    char *text =
        kl_filter_is_native(filter) ? kl_opencl_text_with_group(filter->source->text, group) : NULL;

    if (!text)
        return kl_filter_ref(filter);

    g_autoptr(KlFilterSource) source = kl_filter_source_copy(filter->source);

    g_free(source->text);
    source->text = text;
    return kl_script_compile_or_fail(source, error);
}
