#include "window/export/size-row.h"

#include "engine/client/estimator.h"
#include "window/ui.h"

#include <glib/gi18n.h>
#include <math.h>

/* The list has these, and then "Other". */
static const int long_sides[] = { 0, 4096, 2048, 1024 };

struct _KlSizeRow {
    AdwActionRow parent;
    GtkDropDown *choice;
    GtkStringList *names;
    GtkSpinButton *other;

    const KlModels *models;
    guint count;
    const KlCodec *codec;
    KlEncodeOptions options;
    KlEstimator *estimator; /* while it shows */
};

G_DEFINE_FINAL_TYPE(KlSizeRow, kl_size_row, ADW_TYPE_ACTION_ROW)

static guint changed_signal;

static gboolean is_other(KlSizeRow *self)
{
    return gtk_drop_down_get_selected(self->choice) >= G_N_ELEMENTS(long_sides);
}

int kl_size_row_get_long_side(KlSizeRow *self)
{
    if (!is_other(self))
        return long_sides[gtk_drop_down_get_selected(self->choice)];
    return gtk_spin_button_get_value_as_int(self->other);
}

static KlRecipe *recipe_new(KlSizeRow *self)
{
    KlDocument *document = self->models->document;

    return kl_recipe_shrunk_to(kl_document_recipe(document), kl_size_row_get_long_side(self),
                               kl_document_image_size(document));
}

KlSize kl_size_row_get_size(KlSizeRow *self)
{
    g_autoptr(KlRecipe) recipe = recipe_new(self);

    return kl_recipe_input_size(recipe, recipe->len,
                                kl_document_image_size(self->models->document));
}

static void show_subtitle(KlSizeRow *self, const char *estimate)
{
    KlSize size = kl_size_row_get_size(self);
    g_autofree char *pixels = g_strdup_printf(_("%d × %d pixels"), size.width, size.height);
    const char *of_each = kl_size_row_get_long_side(self) ? _("Along the longer side, at most")
                                                          : _("As large as each photo is");
    g_autofree char *text = g_strconcat(self->count > 1 ? of_each : pixels, "\n", estimate, NULL);

    adw_action_row_set_subtitle(ADW_ACTION_ROW(self), text);
}

/* It is no surer than two digits. */
static char *format_roughly(double size_bytes)
{
    double step = pow(10, floor(log10(size_bytes)) - 1);
    double rough = round(size_bytes / step) * step;
    g_autofree char *unit = g_format_size_full((guint64)rough, G_FORMAT_SIZE_ONLY_UNIT);

    return g_strdup_printf("%g %s", rough / pow(1000, floor(log10(rough) / 3)), unit);
}

static void on_estimated(guint64 size_bytes, void *data)
{
    KlSizeRow *self = data;

    if (size_bytes == 0) {
        show_subtitle(self, _("The file’s size cannot be told"));
        return;
    }

    g_autofree char *size = format_roughly((double)size_bytes * self->count);
    /* Translators: %s is a size, such as "1.2 MB". */
    g_autofree char *text = g_strdup_printf(
        self->count > 1 ? _("About %s in all, going by the open photo") : _("About %s"), size);

    show_subtitle(self, text);
}

static void estimate(KlSizeRow *self)
{
    if (!self->estimator || !self->codec)
        return;

    g_autoptr(KlRecipe) recipe = recipe_new(self);

    show_subtitle(self, _("Estimating the file’s size…"));
    kl_estimator_ask(self->estimator, recipe, self->codec, self->options);
}

static void on_choice_changed(KlSizeRow *self)
{
    gtk_widget_set_visible(GTK_WIDGET(self->other), is_other(self));
    estimate(self);
    g_signal_emit(self, changed_signal, 0);
}

void kl_size_row_set_format(KlSizeRow *self, const KlCodec *codec, KlEncodeOptions options)
{
    self->codec = codec;
    self->options = options;
    estimate(self);
}

void kl_size_row_bind(KlSizeRow *self, const KlModels *models, guint count)
{
    self->models = models;
    self->count = count;
    show_subtitle(self, "");
}

static void on_map(KlSizeRow *self)
{
    self->estimator = kl_estimator_new(kl_preview_source(kl_photo_preview(self->models->photo)),
                                       on_estimated, self);
    estimate(self);
}

static void on_unmap(KlSizeRow *self)
{
    g_clear_pointer(&self->estimator, kl_estimator_free);
}

static void kl_size_row_class_init(KlSizeRowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    changed_signal = kl_signal_new(KL_TYPE_SIZE_ROW, "changed", G_TYPE_NONE);
    gtk_widget_class_set_template_from_resource(widget_class, KL_UI_RESOURCE("export/size-row.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlSizeRow, choice);
    gtk_widget_class_bind_template_child(widget_class, KlSizeRow, names);
    gtk_widget_class_bind_template_child(widget_class, KlSizeRow, other);
    gtk_widget_class_bind_template_callback(widget_class, on_choice_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_map);
    gtk_widget_class_bind_template_callback(widget_class, on_unmap);
}

static void kl_size_row_init(KlSizeRow *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_string_list_append(self->names, _("Full Size"));
    for (guint i = 1; i < G_N_ELEMENTS(long_sides); i++)
        gtk_string_list_take(self->names, g_strdup_printf(_("%d Pixels"), long_sides[i]));
    gtk_string_list_append(self->names, C_("size", "Other"));
}
