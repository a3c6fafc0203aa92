#include "codecs/metadata/xmp-read.h"

#include "codecs/metadata/iptc.h"

#include <exempi/xmpconsts.h>
#include <libiptcdata/iptc-tag.h>

enum {
    MAX_BYTES = 4 << 20,
    MAX_NODES = 20000,
    MAX_DEPTH = 64,
    DATE_DIGITS = 8,
    TIME_DIGITS = 6,
};

typedef struct {
    const KlXmpExport *export;
    KlParts *left_out;
    XmpPtr xmp;
    guint n_nodes;       /* in all packets so far */
    gboolean is_copying; /* the property of another packet that is being visited */
} Reader;

/* ---- Packets ---- */

static void count_nodes(GMarkupParseContext *context, const char *name, const char **attributes,
                        const char **values, void *count, GError **error)
{
    *(guint *)count += 1 + g_strv_length((char **)attributes);
    if (*(guint *)count > MAX_NODES ||
        g_slist_length((GSList *)g_markup_parse_context_get_element_stack(context)) > MAX_DEPTH)
        g_set_error_literal(error, G_MARKUP_ERROR, G_MARKUP_ERROR_INVALID_CONTENT, name);
}

/* Exempi recurses without a limit, and takes quadratic time for a node's children. It mends texts
 * in Latin-1 or with control codes, so only the structure is looked at. */
static gboolean is_within_limits(Reader *self, const GString *text)
{
    static const GMarkupParser parser = { count_nodes };
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&parser, 0, &self->n_nodes, NULL);
    g_autofree char *structure = text->len <= MAX_BYTES ? g_strdup(text->str) : NULL;

    for (char *c = structure; c && *c; c++)
        *c = *c == '&' || !(g_ascii_isgraph(*c) || g_ascii_isspace(*c)) ? 'x' : *c;
    return structure && g_markup_parse_context_parse(context, structure, -1, NULL);
}

/* Photoshop lists every document that was ever pasted in, which can take many megabytes. */
static gboolean cut_ancestors(GString *text)
{
    static const char closing[] = "</photoshop:DocumentAncestors>";
    const char *start = strstr(text->str, "<photoshop:DocumentAncestors>");
    const char *end = start ? strstr(start, closing) : NULL;

    if (end)
        g_string_erase(text, start - text->str, end + strlen(closing) - start);
    return end != NULL;
}

/* Files have a byte-order mark before the packet, and zeros or rubbish after it. */
static XmpPtr parse(Reader *self, GBytes *packet)
{
    gsize size_bytes = 0;
    const char *data = (const char *)kl_bytes_data(packet, &size_bytes);
    const char *start = size_bytes ? memchr(data, '<', size_bytes) : NULL;
    const char *last =
        start ? memrchr(start, '>', strnlen(start, data + size_bytes - start)) : NULL;
    g_autoptr(GString) text = g_string_new_len(start, last ? last + 1 - start : 0);

    if (self->export->keep < KL_KEEP_ALL && cut_ancestors(text))
        self->left_out->kinds |= KL_PART_OTHER_METADATA;

    XmpPtr xmp = last && is_within_limits(self, text) ? xmp_new(text->str, text->len) : NULL;

    if (!xmp && kl_is_more_than_padding((const guint8 *)data, size_bytes))
        self->left_out->kinds |= KL_PART_UNREAD_METADATA;
    return xmp;
}

void kl_xmp_for_each_node(XmpPtr xmp, KlXmpVisit visit, void *data)
{
    XmpIteratorPtr nodes = xmp_iterator_new(xmp, NULL, NULL, XMP_ITER_PROPERTIES);
    XmpStringPtr schema = xmp_string_new();
    XmpStringPtr path = xmp_string_new();
    XmpStringPtr value = xmp_string_new();
    guint32 options = 0;

    while (nodes && xmp_iterator_next(nodes, schema, path, value, &options)) {
        if (*xmp_string_cstr(path))
            visit(xmp_string_cstr(schema), xmp_string_cstr(path), xmp_string_cstr(value), options,
                  data);
    }
    xmp_string_free(value);
    xmp_string_free(path);
    xmp_string_free(schema);
    xmp_iterator_free(nodes);
}

static void copy_node(const char *schema, const char *path, const char *value, guint32 options,
                      void *data)
{
    Reader *self = data;
    guint32 form = options & (XMP_PROP_COMPOSITE_MASK | XMP_PROP_VALUE_IS_URI);

    if (kl_xmp_is_top_level(path))
        self->is_copying = !xmp_has_property(self->xmp, schema, path);
    if (self->is_copying && !xmp_set_property(self->xmp, schema, path, value, form))
        self->left_out->kinds |= KL_PART_OTHER_METADATA;
}

static void add_packet(Reader *self, GBytes *packet)
{
    XmpPtr more = parse(self, packet);

    if (!self->xmp) {
        self->xmp = more;
    } else if (more) {
        kl_xmp_for_each_node(more, copy_node, self);
        xmp_free(more);
    }
}

/* ---- IPTC ---- */

static gboolean starts_with_digits(const char *text, gsize count)
{
    return text && strspn(text, "0123456789") >= count;
}

/* From 20261230 and 093000+0100. Returns FALSE if the date is in no such form. */
static gboolean add_date(Reader *self, const char *schema, const char *name, int date_tag,
                         int time_tag)
{
    g_auto(GStrv) dates = kl_iptc_texts(self->export->iptc, date_tag);
    g_auto(GStrv) times = kl_iptc_texts(self->export->iptc, time_tag);
    const char *date = dates[0], *time = times[0];
    g_autoptr(GString) text = g_string_new(NULL);

    if (!starts_with_digits(date, DATE_DIGITS))
        return FALSE;
    g_string_printf(text, "%.4s-%.2s-%.2s", date, date + 4, date + 6);
    if (starts_with_digits(time, TIME_DIGITS)) {
        const char *zone = time + TIME_DIGITS;

        g_string_append_printf(text, "T%.2s:%.2s:%.2s", time, time + 2, time + 4);
        if ((*zone == '+' || *zone == '-') && starts_with_digits(zone + 1, 4))
            g_string_append_printf(text, "%.3s:%.2s", zone, zone + 3);
    }
    return xmp_has_property(self->xmp, schema, name) ||
           xmp_set_property(self->xmp, schema, name, text->str, 0);
}

static void add_texts(Reader *self, const char *schema, const char *name, int tag, guint32 form)
{
    g_auto(GStrv) texts = kl_iptc_texts(self->export->iptc, tag);

    if (!texts[0] || xmp_has_property(self->xmp, schema, name))
        return;
    if (form == XMP_PROP_ARRAY_IS_ALTTEXT)
        xmp_set_localized_text(self->xmp, schema, name, "", "x-default", texts[0], 0);
    else if (!form)
        xmp_set_property(self->xmp, schema, name, texts[0], 0);
    else
        for (char **text = texts; *text; text++)
            xmp_append_array_item(self->xmp, schema, name, form, *text, 0);
}

/* By the Metadata Working Group's table. */
static void add_iptc(Reader *self)
{
    const struct {
        const char *schema, *name;
        int tag;
        guint32 form;
    } fields[] = {
        { NS_DC, "title", IPTC_TAG_OBJECT_NAME, XMP_PROP_ARRAY_IS_ALTTEXT },
        { NS_DC, "description", IPTC_TAG_CAPTION, XMP_PROP_ARRAY_IS_ALTTEXT },
        { NS_DC, "rights", IPTC_TAG_COPYRIGHT_NOTICE, XMP_PROP_ARRAY_IS_ALTTEXT },
        { NS_DC, "creator", IPTC_TAG_BYLINE, XMP_PROP_ARRAY_IS_ORDERED },
        { NS_DC, "subject", IPTC_TAG_KEYWORDS, XMP_PROP_VALUE_IS_ARRAY },
        { NS_PHOTOSHOP, "SupplementalCategories", IPTC_TAG_SUPPL_CATEGORY,
          XMP_PROP_VALUE_IS_ARRAY },
        { NS_PHOTOSHOP, "Category", IPTC_TAG_CATEGORY },
        { NS_PHOTOSHOP, "Urgency", IPTC_TAG_URGENCY },
        { NS_PHOTOSHOP, "Instructions", IPTC_TAG_SPECIAL_INSTRUCTIONS },
        { NS_PHOTOSHOP, "AuthorsPosition", IPTC_TAG_BYLINE_TITLE },
        { NS_PHOTOSHOP, "TransmissionReference", IPTC_TAG_ORIG_TRANS_REF },
        { NS_PHOTOSHOP, "Headline", IPTC_TAG_HEADLINE },
        { NS_PHOTOSHOP, "Credit", IPTC_TAG_CREDIT },
        { NS_PHOTOSHOP, "Source", IPTC_TAG_SOURCE },
        { NS_PHOTOSHOP, "CaptionWriter", IPTC_TAG_WRITER_EDITOR },
        { NS_PHOTOSHOP, "City", IPTC_TAG_CITY },
        { NS_PHOTOSHOP, "State", IPTC_TAG_STATE },
        { NS_PHOTOSHOP, "Country", IPTC_TAG_COUNTRY_NAME },
        { NS_IPTC4XMP, "Location", IPTC_TAG_SUBLOCATION },
        { NS_IPTC4XMP, "CountryCode", IPTC_TAG_COUNTRY_CODE },
    };
    gboolean done[KL_IPTC_TAGS] = { 0 };

    if (!self->xmp)
        self->xmp = xmp_new_empty();
    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
        add_texts(self, fields[i].schema, fields[i].name, fields[i].tag, fields[i].form);
        done[fields[i].tag] = TRUE;
    }
    done[IPTC_TAG_DATE_CREATED] = done[IPTC_TAG_TIME_CREATED] =
        add_date(self, NS_PHOTOSHOP, "DateCreated", IPTC_TAG_DATE_CREATED, IPTC_TAG_TIME_CREATED);
    done[IPTC_TAG_DIGITAL_CREATION_DATE] = done[IPTC_TAG_DIGITAL_CREATION_TIME] = add_date(
        self, NS_XAP, "CreateDate", IPTC_TAG_DIGITAL_CREATION_DATE, IPTC_TAG_DIGITAL_CREATION_TIME);
    if (kl_iptc_has_more_than(self->export->iptc, done))
        self->left_out->kinds |= KL_PART_OTHER_METADATA;
}

XmpPtr kl_xmp_gather(const KlXmpExport *export, KlParts *left_out)
{
    Reader self = { export, left_out };

    if (export->packet)
        add_packet(&self, export->packet);
    for (guint i = 0; i < export->more->len; i++)
        add_packet(&self, export->more->pdata[i]);
    if (export->iptc)
        add_iptc(&self);
    return self.xmp;
}
