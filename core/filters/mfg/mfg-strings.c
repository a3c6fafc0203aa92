#include "filters/mfg/mfg-strings.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>
#include <json-glib/json-glib.h>

#define STRINGS_FILE "strings.json"

struct KlStrings {
    JsonParser *parser;
};

KlStrings *kl_strings_load(KlFilterSource *source, GError **error)
{
    /* Other filters may share its folder, and a file that this one never uses is not its concern.
     */
    GBytes *bytes =
        strchr(source->text, '$') ? kl_filter_source_fetch(source, STRINGS_FILE, NULL) : NULL;
    g_autoptr(JsonParser) parser = json_parser_new_immutable();
    g_autoptr(GError) cause = NULL;

    if (!bytes || g_bytes_get_size(bytes) == 0)
        return NULL;
    if (!json_parser_load_from_data(parser, g_bytes_get_data(bytes, NULL),
                                    (gssize)g_bytes_get_size(bytes), &cause)) {
        g_set_error(error, KL_ERROR, KL_ERROR_FILE,
                    _("%s is not valid JSON, so its texts are not used (%s)"), STRINGS_FILE,
                    cause->message);
        return NULL;
    }
    return g_memdup2(&(KlStrings){ g_steal_pointer(&parser) }, sizeof(KlStrings));
}

void kl_strings_free(KlStrings *self)
{
    g_object_unref(self->parser);
    g_free(self);
}

static JsonNode *member(JsonNode *node, const char *name)
{
    return node && JSON_NODE_HOLDS_OBJECT(node)
               ? json_object_get_member(json_node_get_object(node), name)
               : NULL;
}

/* MFG tells the two Chinese scripts apart, where a locale names a country. */
static const char *language_key(const char *locale)
{
    static const char *const traditional[] = { "zh_TW", "zh_HK", "zh_MO", NULL };

    if (g_strv_contains(traditional, locale))
        return "zh_Hant";
    return g_str_equal(locale, "zh") ? "zh_Hans" : g_str_equal(locale, "C") ? "en" : locale;
}

const char *kl_strings_find(const KlStrings *self, const char *id)
{
    /* The list ends with "C". */
    for (const char *const *locale = g_get_language_names(); self && *locale; locale++) {
        JsonNode *text =
            member(member(json_parser_get_root(self->parser), language_key(*locale)), id);

        if (text && json_node_get_value_type(text) == G_TYPE_STRING)
            return json_node_get_string(text);
    }
    return NULL;
}
