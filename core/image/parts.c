#include "image/parts.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>

void kl_parts_add_unknown(KlParts *self, const char *format, ...)
{
    va_list args;

    if (self->kinds & KL_PART_UNKNOWN)
        return;
    self->kinds |= KL_PART_UNKNOWN;
    va_start(args, format);
    g_vsnprintf(self->unknown, sizeof self->unknown, format, args);
    va_end(args);
    for (char *c = self->unknown; *c; c++)
        *c = g_ascii_isprint(*c) ? *c : '?';
}

void kl_parts_merge(KlParts *self, const KlParts *other)
{
    if (other->kinds & KL_PART_UNKNOWN)
        kl_parts_add_unknown(self, "%s", other->unknown);
    self->kinds |= other->kinds;
}

static const char *name_of(KlPart part)
{
    switch (part) {
    case KL_PART_PAGES:
        /* Translators: this and those that follow are items in a list of what a file lacks. */
        return _("the other pages");
    case KL_PART_FRAMES:
        return _("the other frames");
    case KL_PART_VIDEO:
        return _("the video");
    case KL_PART_GAIN_MAP:
        return _("the HDR gain map");
    case KL_PART_PICTURES:
        return _("a second picture");
    case KL_PART_LAYERS:
        return _("the layers");
    case KL_PART_CHANNELS:
        return _("extra channels");
    case KL_PART_GEOREFERENCE:
        return _("the georeferencing");
    case KL_PART_INKS:
        return _("the CMYK inks");
    case KL_PART_LAB:
        return _("the Lab colors");
    case KL_PART_FLOATS:
        return _("floating-point precision and values outside 0 to 1");
    case KL_PART_DEPTH:
        return _("the full bit depth");
    case KL_PART_ALPHA:
        return _("the transparency");
    case KL_PART_PROFILE:
        return _("the color profile");
    case KL_PART_BAD_PROFILE:
        return _("a color profile that is damaged or does not fit the image and was ignored");
    case KL_PART_TRAILER:
        return _("data after the picture");
    case KL_PART_UNKNOWN:
        return _("unknown data");
    case KL_PART_LOCATION:
        return _("the location");
    case KL_PART_SERIALS:
        return _("serial numbers");
    case KL_PART_OWNER:
        return _("the camera’s owner");
    case KL_PART_MAKER_NOTES:
        return _("the maker notes");
    case KL_PART_PREVIEW:
        return _("the embedded preview");
    case KL_PART_CREDENTIALS:
        return _("the Content Credentials");
    case KL_PART_UNREAD_METADATA:
        return _("a damaged or second set of metadata that may name the author");
    case KL_PART_OTHER_METADATA:
        return _("other metadata");
    case KL_PART_ALL_METADATA:
        return _("all metadata");
    }
    g_assert_not_reached();
}

static char *describe(const KlParts *self)
{
    GString *text = g_string_new(NULL);

    for (guint part = 1; part <= KL_PART_ALL_METADATA; part <<= 1) {
        if (!(self->kinds & part))
            continue;
        if (text->len > 0)
            g_string_append(text, C_("between the items of a list", ", "));
        g_string_append(text, name_of(part));
        if (part == KL_PART_UNKNOWN)
            g_string_append_printf(text, " (%s)", self->unknown);
    }
    return g_string_free(text, FALSE);
}

gboolean kl_parts_check_replace(const KlParts *lost, GError **error)
{
    g_autofree char *list = describe(lost);

    return !lost->kinds ||
           kl_fail(error, KL_ERROR_FILE,
                   /* Translators: %s is a list, such as "the video, the layers". */
                   _("Replacing it would lose %s. Write the result to a new file instead"), list);
}

char *kl_parts_say_left_out(const KlParts *self)
{
    g_autofree char *list = describe(self);

    /* Translators: %s is a list, such as "the video, the location". */
    return self->kinds ? g_strdup_printf(_("Left out: %s"), list) : NULL;
}

gboolean kl_is_more_than_padding(const guint8 *data, gsize size_bytes)
{
    for (gsize i = 0; i < size_bytes; i++) {
        if (data[i] != 0 && data[i] != 0xff && !g_ascii_isspace(data[i]))
            return TRUE;
    }
    return FALSE;
}
