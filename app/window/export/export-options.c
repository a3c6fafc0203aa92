#include "window/export/export-options.h"

#include "base/path.h"
#include "window/model/settings.h"
#include "window/params/param-row.h"
#include "window/ui.h"

#include <glib/gi18n.h>

enum {
    FORMATS_A_LINE = 4,
    DIALOG_WIDTH = 480,
};

static const KlParam quality_param = {
    .id = "quality",
    .label = N_("Quality"),
    .valid = { 1, 100 },
    .slider = { 1, 100 },
    .initial = { KL_DEFAULT_QUALITY },
};

struct _KlExportOptions {
    AdwBin parent;
    GtkWidget *formats;
    AdwActionRow *metadata_row, *location_row;
    GtkLabel *verdict;
    GtkListBoxRow *quality_row;
    GtkSwitch *keep_metadata, *keep_location;
    KlParamRow *quality;
    KlSizeRow *size_row;

    const KlCodec *codec;
    int chosen_quality; /* 0 while the original decides */
    gboolean is_batch;  /* there are no facts then */
    KlExportFacts facts;
};

G_DEFINE_FINAL_TYPE(KlExportOptions, kl_export_options, ADW_TYPE_BIN)

static guint changed_signal;

GFile *kl_export_folder(GFile *original)
{
    const char *ours[] = { g_get_user_data_dir(), g_get_user_state_dir() };

    for (guint i = 0; original && i < G_N_ELEMENTS(ours); i++) {
        g_autoptr(GFile) folder = g_file_new_build_filename(ours[i], "kernlens", NULL);

        if (g_file_has_prefix(original, folder))
            return g_file_new_for_path(g_get_home_dir());
    }
    return original ? g_file_get_parent(original) : NULL;
}

void kl_export_fit_dialog(GtkWindow *dialog)
{
    int room = gtk_widget_get_width(GTK_WIDGET(gtk_window_get_transient_for(dialog)));

    gtk_window_set_default_size(dialog, MIN(room, DIALOG_WIDTH), -1);
}

KlSizeRow *kl_export_options_get_size_row(KlExportOptions *self)
{
    return self->size_row;
}

char *kl_export_suffix(void)
{
    /* Translators: the end of an exported file's name, as in "photo-filtered.png". */
    return g_strconcat("-", _("filtered"), NULL);
}

char *kl_export_name(GFile *original, const KlCodec *codec)
{
    g_autofree char *base = original ? g_file_get_basename(original) : g_strdup(_("image"));
    g_autofree char *stem = kl_path_stem(base);
    g_autofree char *suffix = kl_export_suffix();

    return g_strconcat(stem, suffix, ".", codec->extensions[0], NULL);
}

const KlCodec *kl_export_options_get_codec(KlExportOptions *self)
{
    return self->codec;
}

KlEncodeOptions kl_export_options_get_encoding(KlExportOptions *self)
{
    KlKeep keep = gtk_switch_get_active(self->keep_location) ? KL_KEEP_PRIVATE : KL_KEEP_PUBLIC;

    return (KlEncodeOptions){ self->chosen_quality,
                              gtk_switch_get_active(self->keep_metadata) ? keep : KL_KEEP_NOTHING };
}

static int usual_quality(KlExportOptions *self)
{
    return self->is_batch || !self->codec->lossy
               ? KL_DEFAULT_QUALITY
               : kl_codec_usual_quality(self->codec, &self->facts.origin);
}

static int shown_quality(KlExportOptions *self)
{
    return self->chosen_quality ? self->chosen_quality : usual_quality(self);
}

static const char *what_is_lost(KlExportOptions *self)
{
    const KlCodec *codec = self->codec;
    const KlExportFacts *facts = &self->facts;
    gboolean follows = codec->lossy && !self->chosen_quality;

    if (!kl_format_is_opaque(facts->result.format) && !codec->holds_alpha)
        return _("Transparency becomes white");
    if (kl_format_depth(facts->result.format) > codec->max_depth)
        return _("16 bits become 8");
    if (codec->max_stored_bits && kl_format_depth(facts->result.format) == 16 &&
        shown_quality(self) == KL_BEST_QUALITY)
        return _("16 bits become 12");
    if (follows && facts->unfiltered && !kl_size_row_get_long_side(self->size_row) &&
        facts->origin.can_copy && facts->origin.codec == codec)
        return _("Copied with no loss");
    if (follows && self->is_batch)
        return codec->best_is_lossless ? _("Some loss, unless the original has none")
                                       : _("Some loss; finer originals keep their quality");
    if (codec->best_is_lossless && shown_quality(self) < KL_BEST_QUALITY)
        return _("Some loss, or none at quality 100");
    if (codec->lossy && !codec->best_is_lossless)
        return _("Small, with some loss");
    return !self->is_batch || codec->max_depth == 16 ? _("Keeps every pixel")
                                                     : _("Keeps every pixel, in 8 bits");
}

static void show_verdict(KlExportOptions *self)
{
    if (self->codec)
        gtk_label_set_text(self->verdict, what_is_lost(self));
}

static void estimate_size(KlExportOptions *self)
{
    kl_size_row_set_format(self->size_row, self->codec, kl_export_options_get_encoding(self));
}

static void show_metadata(KlExportOptions *self)
{
    gboolean holds = self->codec->holds_exif;
    KlKeep keep = holds ? kl_export_options_get_encoding(self).keep : KL_KEEP_NOTHING;
    const char *metadata =
        holds ? _("Only the color profile is kept") : _("This format has no place for it");
    const char *location = _("The place, serial numbers and the camera’s owner are left out");

    if (keep >= KL_KEEP_PUBLIC) {
        metadata =
            _("Author, copyright, caption, keywords, rating, date and camera settings are kept");
        location = keep == KL_KEEP_PRIVATE
                       ? _("The place, serial numbers and the camera’s owner are kept")
                       : _("The place, serial numbers and the camera’s owner are left out, unless "
                           "you replace the original");
    }
    adw_action_row_set_subtitle(self->metadata_row, metadata);
    adw_action_row_set_subtitle(self->location_row, location);
    gtk_widget_set_sensitive(GTK_WIDGET(self->metadata_row), holds);
    gtk_widget_set_sensitive(GTK_WIDGET(self->location_row), keep >= KL_KEEP_PUBLIC);
    estimate_size(self);
}

static void show_format(KlExportOptions *self)
{
    kl_param_row_set_value(self->quality, (KlValue){ { shown_quality(self) } });
    show_verdict(self);
    gtk_widget_set_sensitive(GTK_WIDGET(self->quality_row), self->codec->lossy);
    show_metadata(self);
}

static void on_quality_edited(KlExportOptions *self)
{
    int quality = (int)*kl_param_row_get_value(self->quality).numbers;

    self->chosen_quality = quality == usual_quality(self) ? 0 : quality;
    show_verdict(self);
    estimate_size(self);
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

void kl_export_options_recall(KlExportOptions *self, GFile *original, const KlExportFacts *facts)
{
    g_autofree char *extension = g_settings_get_string(kl_settings(), "export-format");
    g_autofree char *name = *extension || !original ? g_strconcat("name.", extension, NULL)
                                                    : g_file_get_basename(original);
    const KlCodec *named = kl_codec_following(kl_codec_read_from(name));
    const KlCodec *codec = named || !facts ? named : facts->origin.codec;
    int quality = g_settings_get_int(kl_settings(), "export-quality");
    gboolean chosen = g_settings_get_boolean(kl_settings(), "export-quality-chosen");

    self->is_batch = !facts;
    self->facts = facts ? *facts : (KlExportFacts){ 0 };
    self->chosen_quality = chosen || quality != KL_DEFAULT_QUALITY ? quality : 0;
    gtk_switch_set_active(self->keep_location,
                          g_settings_get_boolean(kl_settings(), "export-location"));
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
    GSettings *settings = kl_settings();
    int quality = self->chosen_quality;

    g_settings_set_string(settings, "export-format", self->codec->extensions[0]);
    g_settings_set_int(settings, "export-quality", quality ? quality : KL_DEFAULT_QUALITY);
    g_settings_set_boolean(settings, "export-quality-chosen", quality != 0);
    g_settings_set_boolean(settings, "export-metadata", gtk_switch_get_active(self->keep_metadata));
    g_settings_set_boolean(settings, "export-location", gtk_switch_get_active(self->keep_location));
}

static void kl_export_options_class_init(KlExportOptionsClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    changed_signal = kl_signal_new(KL_TYPE_EXPORT_OPTIONS, "changed", G_TYPE_NONE);
    g_type_ensure(KL_TYPE_SIZE_ROW);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("export/export-options.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlExportOptions, verdict);
    gtk_widget_class_bind_template_child(widget_class, KlExportOptions, formats);
    gtk_widget_class_bind_template_child(widget_class, KlExportOptions, quality_row);
    gtk_widget_class_bind_template_child(widget_class, KlExportOptions, metadata_row);
    gtk_widget_class_bind_template_child(widget_class, KlExportOptions, keep_metadata);
    gtk_widget_class_bind_template_child(widget_class, KlExportOptions, location_row);
    gtk_widget_class_bind_template_child(widget_class, KlExportOptions, keep_location);
    gtk_widget_class_bind_template_child(widget_class, KlExportOptions, size_row);
    gtk_widget_class_bind_template_callback(widget_class, show_metadata);
    gtk_widget_class_bind_template_callback(widget_class, show_verdict);
}

static void kl_export_options_init(KlExportOptions *self)
{
    GtkToggleButton *first = NULL;

    gtk_widget_init_template(GTK_WIDGET(self));
    self->quality = kl_param_row_new(&quality_param, FALSE);
    g_signal_connect_swapped(self->quality, "edited", G_CALLBACK(on_quality_edited), self);
    gtk_list_box_row_set_child(self->quality_row, GTK_WIDGET(self->quality));
    for (const KlCodec *const *codec = kl_codecs; *codec; codec++) {
        GtkToggleButton *button =
            GTK_TOGGLE_BUTTON(gtk_toggle_button_new_with_label((*codec)->name));
        int place = (int)(codec - kl_codecs);

        g_object_set_data(G_OBJECT(button), "codec", (void *)*codec);
        g_signal_connect_swapped(button, "toggled", G_CALLBACK(on_format_toggled), self);
        gtk_toggle_button_set_group(button, first);
        gtk_grid_attach(GTK_GRID(self->formats), GTK_WIDGET(button), place % FORMATS_A_LINE,
                        place / FORMATS_A_LINE, 1, 1);
        first = first ? first : button;
    }
    gtk_toggle_button_set_active(first, TRUE);
}
