#include "base/json.h"

#include "base/error.h"
#include "base/file.h"

#include <glib/gi18n-lib.h>

/* JSON-GLib recurses into each list and object with no limit, until the stack overflows. It also
 * has comments and two kinds of quotes, so the sure bound on the depth is the number of all. */
enum {
    MAX_BRACKETS = 4096,
    MAX_COMMAS = 1 << 19, /* each value takes it some hundred bytes */
};

static gboolean check_limits(const char *text, gsize size_bytes, GError **error)
{
    int brackets = 0;
    int commas = 0;

    if (size_bytes > KL_MAX_JSON_BYTES)
        return kl_file_fail_too_large(KL_MAX_JSON_BYTES, error);
    for (gsize i = 0; i < size_bytes; i++) {
        brackets += text[i] == '[' || text[i] == '{';
        commas += text[i] == ',';
    }
    if (commas > MAX_COMMAS)
        return kl_fail(error, KL_ERROR_TOO_LARGE, _("It has more than %d values"), MAX_COMMAS);
    return brackets <= MAX_BRACKETS ||
           kl_fail(error, KL_ERROR_TOO_LARGE, _("It has more than %d lists and objects"),
                   MAX_BRACKETS);
}

/* JSON-GLib takes several values in a row, as from two files that were joined. It keeps the last,
 * and would leak the others. */
typedef struct {
    int depth, roots;
} Nesting;

static void on_start(JsonParser *parser, Nesting *nesting)
{
    if (nesting->depth++ > 0)
        return;

    JsonNode *earlier = json_parser_steal_root(parser);

    g_clear_pointer(&earlier, json_node_unref);
    nesting->roots++;
}

static void on_end(Nesting *nesting)
{
    nesting->depth--;
}

static gboolean load(JsonParser *parser, const char *text, gsize size_bytes, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Nesting nesting = { 0 };

    g_signal_connect(parser, "object-start", G_CALLBACK(on_start), &nesting);
    g_signal_connect(parser, "array-start", G_CALLBACK(on_start), &nesting);
    g_signal_connect_swapped(parser, "object-end", G_CALLBACK(on_end), &nesting);
    g_signal_connect_swapped(parser, "array-end", G_CALLBACK(on_end), &nesting);
    if (json_parser_load_from_data(parser, size_bytes ? text : "", (gssize)size_bytes, &cause))
        return nesting.roots <= 1 ||
               kl_fail(error, KL_ERROR_FILE, _("Not valid JSON: more follows its end"));

    g_autofree char *message = g_utf8_make_valid(cause->message, -1);
    g_autoptr(GString) where = g_string_new(message);

    g_string_replace(where, "<data>:", _("line "), 1);
    return kl_fail(error, KL_ERROR_FILE, _("Not valid JSON (%s)"), where->str);
}

JsonNode *kl_json_parse(const char *text, gsize size_bytes, GError **error)
{
    g_autoptr(JsonParser) parser = json_parser_new_immutable();

    if (!check_limits(text, size_bytes, error) || !load(parser, text, size_bytes, error))
        return NULL;

    JsonNode *root = json_parser_get_root(parser);

    return root ? json_node_ref(root) : json_node_new(JSON_NODE_NULL);
}
