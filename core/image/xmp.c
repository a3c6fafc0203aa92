#include "image/xmp.h"

#include "base/stderr.h"
#include "image/embedded.h"
#include "image/iptc.h"
#include "image/xmp-rules.h"

#include <exempi/xmp.h>
#include <exempi/xmpconsts.h>
#include <libiptcdata/iptc-tag.h>
#include <math.h>
#include <pthread.h>

#define NS_PANORAMA "http://ns.google.com/photos/1.0/panorama/"

enum {
    MAX_BYTES = 4 << 20,
    MAX_NODES = 20000,
    MAX_DEPTH = 64,
};

/* One at the top of a namespace, with all that is within it. */
typedef struct {
    char *schema, *name;
    int needs;
    guint parts;
    gsize size_bytes;
} Property;

typedef struct {
    const KlXmpExport *export;
    KlParts *left_out;
    XmpPtr xmp;
    GArray *properties;
    gboolean changed;
} Editor;

/* Exempi's table of namespaces belongs to the whole process. */
static pthread_mutex_t exempi_lock = PTHREAD_MUTEX_INITIALIZER;

/* ---- Reading ---- */

static void count_nodes(GMarkupParseContext *context, const char *name, const char **attributes,
                        const char **values, void *count, GError **error)
{
    *(guint *)count += 1 + g_strv_length((char **)attributes);
    if (*(guint *)count > MAX_NODES ||
        g_slist_length((GSList *)g_markup_parse_context_get_element_stack(context)) > MAX_DEPTH)
        g_set_error_literal(error, G_MARKUP_ERROR, G_MARKUP_ERROR_INVALID_CONTENT, name);
}

/* Exempi recurses without a limit, and takes quadratic time for a node's children. */
static gboolean is_within_limits(const char *text, gsize length)
{
    static const GMarkupParser parser = { count_nodes };
    guint count = 0;
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &count, NULL);

    return length <= MAX_BYTES && g_markup_parse_context_parse(context, text, (gssize)length, NULL);
}

/* Files have a byte-order mark before the packet, and zeros or rubbish after it. */
static XmpPtr parse(GBytes *packet)
{
    gsize size_bytes = 0;
    const char *text = (const char *)kl_bytes_data(packet, &size_bytes);
    const char *start = size_bytes ? memchr(text, '<', size_bytes) : NULL;
    const char *last =
        start ? memrchr(start, '>', strnlen(start, text + size_bytes - start)) : NULL;

    return last && is_within_limits(start, last + 1 - start) ? xmp_new(start, last + 1 - start)
                                                             : NULL;
}

static void clear_property(void *data)
{
    Property *self = data;

    g_free(self->schema);
    g_free(self->name);
}

/* A node comes straight after the property that it is in. */
static void note_node(GArray *properties, const char *schema, const char *path, const char *value,
                      KlKeep keep)
{
    KlXmpVerdict verdict = kl_xmp_judge(schema, path, value);

    if (!strpbrk(path, "/["))
        g_array_append_vals(properties, &(Property){ g_strdup(schema), g_strdup(path) }, 1);
    if (properties->len == 0)
        return;

    Property *property = &g_array_index(properties, Property, properties->len - 1);

    property->needs = MAX(property->needs, verdict.needs);
    property->size_bytes += strlen(path) + strlen(value);
    if (verdict.needs > keep)
        property->parts |= verdict.part;
}

static GArray *list_properties(XmpPtr xmp, KlKeep keep)
{
    GArray *properties = g_array_new(FALSE, FALSE, sizeof(Property));
    XmpIteratorPtr nodes = xmp_iterator_new(xmp, NULL, NULL, XMP_ITER_PROPERTIES);
    XmpStringPtr schema = xmp_string_new();
    XmpStringPtr path = xmp_string_new();
    XmpStringPtr value = xmp_string_new();
    guint32 options = 0;

    g_array_set_clear_func(properties, clear_property);
    while (nodes && xmp_iterator_next(nodes, schema, path, value, &options)) {
        if (*xmp_string_cstr(path))
            note_node(properties, xmp_string_cstr(schema), xmp_string_cstr(path),
                      xmp_string_cstr(value), keep);
    }
    xmp_string_free(value);
    xmp_string_free(path);
    xmp_string_free(schema);
    xmp_iterator_free(nodes);
    return properties;
}

/* ---- Editing ---- */

/* By the Metadata Working Group's table. */
static void fill_in_from_iptc(Editor *self)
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

    for (gsize i = 0; self->export->iptc && i < G_N_ELEMENTS(fields); i++) {
        const char *schema = fields[i].schema;
        const char *name = fields[i].name;
        g_auto(GStrv) texts = kl_iptc_texts(self->export->iptc, fields[i].tag);

        if (!texts[0] || xmp_has_property(self->xmp, schema, name))
            continue;
        if (fields[i].form == XMP_PROP_ARRAY_IS_ALTTEXT)
            xmp_set_localized_text(self->xmp, schema, name, "", "x-default", texts[0], 0);
        else if (!fields[i].form)
            xmp_set_property(self->xmp, schema, name, texts[0], 0);
        else
            for (char **text = texts; *text; text++)
                xmp_append_array_item(self->xmp, schema, name, fields[i].form, *text, 0);
    }
}

/* 0 if there is none. */
static int get_number(const Editor *self, const char *schema, const char *name)
{
    gint32 value = 0;

    return xmp_get_property_int32(self->xmp, schema, name, &value, NULL) ? value : 0;
}

static void update_number(Editor *self, const char *schema, const char *name, double value)
{
    int old = get_number(self, schema, name);

    if (old != 0 && fabs(value) < G_MAXINT32 && old != lround(value))
        self->changed |= xmp_set_property_int32(self->xmp, schema, name, (gint32)lround(value), 0);
}

/* Viewers show a resized panorama flat, or not at all, if its tags have the old size. */
static void scale_panorama(Editor *self)
{
    static const char *const lengths[] = {
        "CroppedAreaImageWidthPixels", "CroppedAreaImageHeightPixels", "CroppedAreaLeftPixels",
        "CroppedAreaTopPixels",        "FullPanoWidthPixels",          "FullPanoHeightPixels",
    };
    KlSize size = self->export->size;
    KlSize old = { get_number(self, NS_PANORAMA, lengths[0]),
                   get_number(self, NS_PANORAMA, lengths[1]) };

    if (old.width <= 0 || old.height <= 0)
        return;

    double scales[] = { (double)size.width / old.width, (double)size.height / old.height };

    if (fabs(scales[0] * old.height - size.height) > 1) /* it was turned, not resized */
        return;
    for (gsize i = 0; i < G_N_ELEMENTS(lengths); i++)
        update_number(self, NS_PANORAMA, lengths[i],
                      scales[i % 2] * get_number(self, NS_PANORAMA, lengths[i]));
}

static void describe_pixels(Editor *self)
{
    KlSize size = self->export->size;

    update_number(self, NS_TIFF, "Orientation", self->export->orientation);
    update_number(self, NS_TIFF, "ImageWidth", size.width);
    update_number(self, NS_TIFF, "ImageLength", size.height);
    update_number(self, NS_EXIF, "PixelXDimension", size.width);
    update_number(self, NS_EXIF, "PixelYDimension", size.height);
    scale_panorama(self);
}

/* Returns FALSE if the property is still there. */
static gboolean remove_property(Editor *self, guint index)
{
    const Property *property = &g_array_index(self->properties, Property, index);
    gboolean gone = xmp_delete_property(self->xmp, property->schema, property->name);
    guint named = property->parts & ~KL_PART_OTHER_METADATA;

    self->left_out->kinds |= named ? named : KL_PART_OTHER_METADATA;
    self->changed = TRUE;
    g_array_remove_index(self->properties, index);
    return gone;
}

static gboolean select_properties(Editor *self)
{
    for (guint i = self->properties->len; i-- > 0;) {
        if (g_array_index(self->properties, Property, i).needs > self->export->keep &&
            !remove_property(self, i))
            return FALSE;
    }
    return TRUE;
}

/* ---- Writing ---- */

static GBytes *serialise(XmpPtr xmp)
{
    XmpStringPtr text = xmp_string_new();
    gboolean done = xmp_serialize_and_format(
        xmp, text, XMP_SERIAL_READONLYPACKET | XMP_SERIAL_USECOMPACTFORMAT, 0, "\n", " ", 0);
    GBytes *packet = done ? g_bytes_new(xmp_string_cstr(text), xmp_string_len(text)) : NULL;

    xmp_string_free(text);
    return packet;
}

static int compare_sizes(const void *a, const void *b)
{
    gsize left = ((const Property *)a)->size_bytes;
    gsize right = ((const Property *)b)->size_bytes;

    return (left > right) - (left < right);
}

/* The largest properties go, until the rest fits. */
static GBytes *serialise_within_limit(Editor *self)
{
    g_array_sort(self->properties, compare_sizes);
    for (guint count = 1; self->properties->len > 0; count *= 2) {
        g_autoptr(GBytes) packet = serialise(self->xmp);

        if (packet && g_bytes_get_size(packet) <= self->export->max_bytes)
            return g_steal_pointer(&packet);
        for (guint i = 0; i < count && self->properties->len > 0; i++)
            remove_property(self, self->properties->len - 1);
    }
    return NULL;
}

/* In its own file, a packet that needs no change keeps its very bytes, even if it is damaged. */
static gboolean can_stay(const KlXmpExport *export)
{
    gsize size_bytes = 0;
    const guint8 *data = kl_bytes_data(export->packet, &size_bytes);

    return export->keep == KL_KEEP_ALL && data && !kl_embedded_picture_in(data, size_bytes);
}

static GBytes *edit(Editor *self)
{
    const KlXmpExport *export = self->export;

    self->xmp = parse(export->packet);
    if (!self->xmp && can_stay(export))
        return g_bytes_ref(export->packet);
    if (!self->xmp && export->packet)
        self->left_out->kinds |= KL_PART_OTHER_METADATA;
    if (!self->xmp)
        self->xmp = xmp_new_empty();
    fill_in_from_iptc(self);
    describe_pixels(self);
    self->properties = list_properties(self->xmp, export->keep);
    if (!select_properties(self)) {
        self->left_out->kinds |= KL_PART_OTHER_METADATA;
        return NULL;
    }
    return !self->changed && can_stay(export) ? g_bytes_ref(export->packet)
                                              : serialise_within_limit(self);
}

GBytes *kl_xmp_for_export(const KlXmpExport *export, KlParts *left_out)
{
    static gboolean started;
    Editor self = { export, left_out };

    if (!export->packet && !export->iptc)
        return NULL;
    pthread_mutex_lock(&exempi_lock);
    kl_stderr_mute(); /* Exempi prints its errors */
    started = started || xmp_init();

    GBytes *packet = edit(&self);

    g_clear_pointer(&self.properties, g_array_unref);
    g_clear_pointer(&self.xmp, xmp_free);
    kl_stderr_unmute();
    pthread_mutex_unlock(&exempi_lock);
    return packet;
}
