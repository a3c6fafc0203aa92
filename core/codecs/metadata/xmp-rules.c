/* Any program may invent a namespace and put a place in it, as drones do. So only the standard ones
 * are public, and in those only what is not named like something private. */
#include "codecs/metadata/xmp-rules.h"

#include "codecs/metadata/embedded.h"

enum {
    NEVER = KL_KEEP_ALL + 1,
    /* So much Base64 may be a picture in any format. */
    LEAST_BLOB_BYTES = 256,
};

/* These are the starts of namespaces. */
static const char *const public_schemas[] = {
    "http://cipa.jp/exif/",
    "http://creativecommons.org/ns",
    "http://iptc.org/std/Iptc4xmp",
    "http://ns.acdsee.com/iptc/",
    "http://ns.adobe.com/exif/1.0/",
    "http://ns.adobe.com/lightroom/",
    "http://ns.adobe.com/pdf/",
    "http://ns.adobe.com/photoshop/",
    "http://ns.adobe.com/tiff/",
    "http://ns.adobe.com/xap/1.0/",
    "http://ns.google.com/photos/1.0/panorama/",
    "http://ns.microsoft.com/photo/1.0",
    "http://ns.useplus.org/",
    "http://purl.org/dc/",
    "http://www.digikam.org/ns/",
    "http://www.metadataworkinggroup.com/schemas/keywords/",
    NULL,
};

/* They describe a video, a gain map or other data in the file, which an export does not have. */
static const char *const schemas_of_parts[] = {
    "http://ns.adobe.com/hdr-gain-map/",         "http://ns.adobe.com/xmp/note/",
    "http://ns.apple.com/HDRGainMap/",           "http://ns.google.com/photos/1.0/audio/",
    "http://ns.google.com/photos/1.0/camera/",   "http://ns.google.com/photos/1.0/container/",
    "http://ns.google.com/photos/1.0/depthmap/", "http://ns.google.com/photos/1.0/image/",
    "http://ns.google.com/photos/dd/",           NULL,
};

/* The history of editing has the names of the user's files and folders. */
#define SCHEMA_HISTORY "http://ns.adobe.com/xap/1.0/mm/"

/* Each word may be anywhere in a path in small letters, which has a slash added at its end. */
static const struct {
    const char *words[12];
    KlXmpVerdict verdict;
} names[] = {
    { { "makernote" }, { KL_KEEP_ALL, KL_PART_MAKER_NOTES } },
    { { "gps", "location", "latitude", "longitude", "altitude", ":city", ":state/", ":country",
        ":coverage", ":spatial" },
      { KL_KEEP_PRIVATE, KL_PART_LOCATION } },
    { { "serial", "imageuniqueid" }, { KL_KEEP_PRIVATE, KL_PART_SERIALS } },
    { { "cameraowner", ":ownername" }, { KL_KEEP_PRIVATE, KL_PART_OWNER } },
    { { "documentancestors", "history", ":textlayers", "nativedigest" },
      { KL_KEEP_PRIVATE, KL_PART_OTHER_METADATA } },
};

static gboolean starts_with_any(const char *text, const char *const *starts)
{
    for (; *starts; starts++) {
        if (g_str_has_prefix(text, *starts))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_blob(const char *value)
{
    gsize length = 0;

    while (g_ascii_isalnum(value[length]) || (value[length] && strchr("+/=\r\n", value[length])))
        length++;
    return length >= LEAST_BLOB_BYTES && !value[length];
}

KlXmpVerdict kl_xmp_judge(const char *schema, const char *path, const char *value)
{
    g_autofree char *small = g_ascii_strdown(path, -1);
    g_autofree char *name = g_strconcat(small, "/", NULL);
    gboolean is_picture = kl_embedded_picture_in(value, strlen(value));

    if (strstr(name, ":thumbnails") || strstr(name, ":pageinfo") ||
        ((is_picture || is_blob(value)) && (strstr(name, "thumb") || strstr(name, "preview"))))
        return (KlXmpVerdict){ NEVER, KL_PART_PREVIEW };
    if (is_picture)
        return (KlXmpVerdict){ NEVER, KL_PART_PICTURES };
    if (is_blob(value) || starts_with_any(schema, schemas_of_parts))
        return (KlXmpVerdict){ KL_KEEP_ALL, KL_PART_OTHER_METADATA };
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        for (const char *const *word = names[i].words; *word; word++) {
            if (strstr(name, *word))
                return names[i].verdict;
        }
    }

    gboolean is_public =
        starts_with_any(schema, public_schemas) && !g_str_equal(schema, SCHEMA_HISTORY);

    return (KlXmpVerdict){ is_public ? KL_KEEP_PUBLIC : KL_KEEP_PRIVATE, KL_PART_OTHER_METADATA };
}
