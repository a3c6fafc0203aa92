#include "window/export/export-options.h"

#include "base/path.h"
#include "window/params/param-row.h"
#include "window/settings.h"
#include "window/ui.h"

#include <glib/gi18n.h>

static const KlParam quality_param = {
    .id = "quality",
    .label = N_("Quality"),
    .valid = { 1, 100 },
    .slider = { 1, 100 },
    .initial = { KL_DEFAULT_QUALITY },
};

struct _KlExportOptions {
    AdwBin parent;
    GtkWidget *formats, *metadata_row;
    GtkLabel *verdict;
    GtkListBoxRow *quality_row;
    GtkSwitch *keep_metadata;
    KlParamRow *quality;

    const KlCodec *codec;
    gboolean has_alpha; /* this and the next are what the image is known to have */
    int depth_bits;
};

G_DEFINE_FINAL_TYPE(KlExportOptions, kl_export_options, ADW_TYPE_BIN)

static guint changed_signal;

char *kl_export_suffix(void)
{
    /* Translators: the end of an exported file's name, as in "photo-filtered.png". */
    return g_strconcat("-", _("filtered"), NULL);
}

char *kl_export_name(GFile *original, const char *suffix, const KlCodec *codec)
{
    g_autofree char *base = original ? g_file_get_basename(original) : g_strdup(_("image"));
    g_autofree char *stem = kl_path_stem(base);
    g_autofree char *usual = kl_export_suffix();

    return g_strconcat(stem, suffix ? suffix : usual, ".", codec->extensions[0], NULL);
}

const KlCodec *kl_export_options_get_codec(KlExportOptions *self)
{
    return self->codec;
}

KlEncodeOptions kl_export_options_get_encoding(KlExportOptions *self)
{
    return (KlEncodeOptions){ (int)*kl_param_row_get_value(self->quality),
                              !gtk_switch_get_active(self->keep_metadata) };
}

static const char *what_is_lost(KlExportOptions *self)
{
    const KlCodec *codec = self->codec;
    gboolean best = kl_export_options_get_encoding(self).quality == KL_BEST_QUALITY;

    if (self->has_alpha && !codec->holds_alpha)
        return _("Transparency becomes white");
    if (self->depth_bits > codec->max_depth)
        return _("16 bits become 8");
    if (codec->best_is_lossless && !best)
        return _("Some loss, or none at quality 100");
    if (codec->lossy && !codec->best_is_lossless)
        return _("Small, with some loss");
    return self->depth_bits || codec->max_depth == 16 ? _("Keeps every pixel")
                                                      : _("Keeps every pixel, in 8 bits");
}

static void show_format(KlExportOptions *self)
{
    gtk_label_set_text(self->verdict, what_is_lost(self));
    gtk_widget_set_sensitive(GTK_WIDGET(self->quality_row), self->codec->lossy);
    gtk_widget_set_sensitive(self->metadata_row, self->codec->holds_exif);
}

static const KlCodec *codec_of(GtkWidget *button)
{
    return g_object_get_data(G_OBJECT(button), "codec");
}

static void on_format_toggled(KlExportOptions *self, GtkToggleButton *button)
{
    if (!gtk_toggle_button_get_active(button))
        return;
    self->codec = codec_of(GTK_WIDGET(button));
    show_format(self);
    g_signal_emit(self, changed_signal, 0);
}

void kl_export_options_recall(KlExportOptions *self, GFile *original, const KlPixels *result)
{
    g_autofree char *extension = g_settings_get_string(kl_settings(), "export-format");
    g_autofree char *name = *extension || !original ? g_strconcat("name.", extension, NULL)
                                                    : g_file_get_basename(original);
    const KlCodec *codec = kl_codec_for_path(name, NULL);
    double quality = g_settings_get_int(kl_settings(), "export-quality");

    self->has_alpha = result && !kl_format_is_opaque(result->format);
    self->depth_bits = result ? kl_format_depth(result->format) : 0;
    kl_param_row_set_value(self->quality, &quality);
    gtk_switch_set_active(self->keep_metadata,
                          g_settings_get_boolean(kl_settings(), "export-metadata"));
    for (GtkWidget *button = NULL; (button = kl_ui_child_after(self->formats, button));) {
        if (codec_of(button) == codec)
            gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(button), TRUE);
    }
    show_format(self);
}

void kl_export_options_remember(KlExportOptions *self)
{
    KlEncodeOptions encoding = kl_export_options_get_encoding(self);

    g_settings_set_string(kl_settings(), "export-format", self->codec->extensions[0]);
    g_settings_set_int(kl_settings(), "export-quality", encoding.quality);
    g_settings_set_boolean(kl_settings(), "export-metadata", !encoding.strip_metadata);
}

static void kl_export_options_class_init(KlExportOptionsClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    changed_signal = kl_ui_signal_new(KL_TYPE_EXPORT_OPTIONS, "changed", G_TYPE_NONE);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("export/export-options.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlExportOptions, verdict);
    gtk_widget_class_bind_template_child(widget_class, KlExportOptions, formats);
    gtk_widget_class_bind_template_child(widget_class, KlExportOptions, quality_row);
    gtk_widget_class_bind_template_child(widget_class, KlExportOptions, metadata_row);
    gtk_widget_class_bind_template_child(widget_class, KlExportOptions, keep_metadata);
}

static void kl_export_options_init(KlExportOptions *self)
{
    GtkToggleButton *first = NULL;

    gtk_widget_init_template(GTK_WIDGET(self));
    self->quality = kl_param_row_new(&quality_param, FALSE);
    g_signal_connect_swapped(self->quality, "edited", G_CALLBACK(show_format), self);
    gtk_list_box_row_set_child(self->quality_row, GTK_WIDGET(self->quality));
    for (const KlCodec *const *codec = kl_codecs; *codec; codec++) {
        GtkToggleButton *button =
            GTK_TOGGLE_BUTTON(gtk_toggle_button_new_with_label((*codec)->name));

        g_object_set_data(G_OBJECT(button), "codec", (void *)*codec);
        g_signal_connect_swapped(button, "toggled", G_CALLBACK(on_format_toggled), self);
        gtk_toggle_button_set_group(button, first);
        gtk_box_append(GTK_BOX(self->formats), GTK_WIDGET(button));
        first = first ? first : button;
    }
    gtk_toggle_button_set_active(first, TRUE);
}
