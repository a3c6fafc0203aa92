#include "codecs/metadata/xmp.h"

#include "base/stderr.h"
#include "codecs/metadata/embedded.h"
#include "codecs/metadata/xmp-read.h"
#include "codecs/metadata/xmp-rules.h"

#include <exempi/xmpconsts.h>
#include <math.h>
#include <pthread.h>

#define NS_PANORAMA "http://ns.google.com/photos/1.0/panorama/"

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

/* ---- Editing ---- */

static void clear_property(void *data)
{
    Property *self = data;

    g_free(self->schema);
    g_free(self->name);
}

static void note_node(const char *schema, const char *path, const char *value, guint32 options,
                      void *data)
{
    Editor *self = data;
    GArray *properties = self->properties;
    KlXmpVerdict verdict = kl_xmp_judge(schema, path, value);

    if (self->export->reframed && g_str_equal(schema, NS_PANORAMA))
        verdict = (KlXmpVerdict){ G_MAXINT, KL_PART_OTHER_METADATA };
    if (kl_xmp_is_top_level(path))
        g_array_append_vals(properties, &(Property){ g_strdup(schema), g_strdup(path) }, 1);
    if (properties->len == 0)
        return;

    Property *property = &g_array_index(properties, Property, properties->len - 1);

    property->needs = MAX(property->needs, verdict.needs);
    property->size_bytes += strlen(path) + strlen(value);
    if (verdict.needs > self->export->keep)
        property->parts |= verdict.part;
}

static void list_properties(Editor *self)
{
    self->properties = g_array_new(FALSE, FALSE, sizeof(Property));
    g_array_set_clear_func(self->properties, clear_property);
    kl_xmp_for_each_node(self->xmp, note_node, self);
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
    KlParts unread = { 0 };

    self->xmp = kl_xmp_gather(export, &unread);
    if (!self->xmp && can_stay(export))
        return g_bytes_ref(export->packet);
    kl_parts_merge(self->left_out, &unread);
    if (!self->xmp)
        return NULL;
    describe_pixels(self);
    list_properties(self);
    if (!select_properties(self)) {
        self->left_out->kinds |= KL_PART_UNREAD_METADATA;
        return NULL;
    }
    return !self->changed && can_stay(export) ? g_bytes_ref(export->packet)
                                              : serialise_within_limit(self);
}

GBytes *kl_xmp_for_export(const KlXmpExport *export, KlParts *left_out)
{
    static gboolean started;
    Editor self = { export, left_out };

    if (!export->packet && export->more->len == 0 && !export->iptc)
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

GBytes *kl_xmp_new_credit(const char *name, const char *text)
{
    char *packet = g_markup_printf_escaped(
        "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>"
        "<rdf:Description xmlns:dc='%s'><dc:%s>%s</dc:%s></rdf:Description></rdf:RDF>",
        NS_DC, name, text, name);

    return g_bytes_new_take(packet, strlen(packet));
}
