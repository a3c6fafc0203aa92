#include "scripts/mfg/mfg-strings.h"

#include "base/json.h"

#include <glib/gi18n-lib.h>

#define STRINGS_FILE "strings.json"

struct KlStrings {
    JsonNode *root;
};

KlStrings *kl_strings_load(KlFilterSource *source, GError **error)
{
    /* Other filters may share its folder, and a file that this one never uses is not its concern.
     */
    GBytes *bytes =
        strchr(source->text, '$') ? kl_filter_source_fetch(source, STRINGS_FILE, NULL) : NULL;

    if (!bytes)
        return NULL;

    JsonNode *root = kl_json_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);

    if (root)
        return g_memdup2(&(KlStrings){ root }, sizeof(KlStrings));
    /* Translators: %s is a file's name. The cause follows. */
    g_prefix_error(error, _("The texts of %s are not used: "), STRINGS_FILE);
    return NULL;
}

void kl_strings_free(KlStrings *self)
{
    json_node_unref(self->root);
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
        JsonNode *text = member(member(self->root, language_key(*locale)), id);

        if (text && json_node_get_value_type(text) == G_TYPE_STRING)
            return json_node_get_string(text);
    }
    return NULL;
}
