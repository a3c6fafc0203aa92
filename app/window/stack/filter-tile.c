#include "window/stack/filter-tile.h"

#include "window/ui.h"

#include <glib/gi18n.h>

#define WARNING_ICON "dialog-warning-symbolic"

struct _KlFilterTile {
    GtkFlowBoxChild parent;
    GtkWidget *frame, *file, *delete_button;
    GtkPicture *picture;
    GtkImage *icon;
    GtkLabel *caption, *title;

    const KlFilter *filter;
    char *path;
    KlSearchTerms *terms;
};

G_DEFINE_FINAL_TYPE(KlFilterTile, kl_filter_tile, GTK_TYPE_FLOW_BOX_CHILD)

static void forget(KlFilterTile *self)
{
    g_clear_pointer(&self->filter, kl_filter_unref);
    g_clear_pointer(&self->path, g_free);
    g_clear_pointer(&self->terms, kl_search_terms_free);
}

static void show_title(KlFilterTile *self, const char *title, const char *summary)
{
    gtk_label_set_text(self->title, title);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self), *summary ? summary : title);
    kl_ui_set_accessible_name(GTK_WIDGET(self), title);
}

/* In the place of a thumbnail; or with no @icon, nothing. */
static void show_icon(KlFilterTile *self, const char *icon, const char *caption, gboolean is_wrong)
{
    gtk_image_set_from_icon_name(self->icon, icon);
    gtk_label_set_text(self->caption, is_wrong ? _("Has Errors") : caption);
    kl_ui_set_css_class(self->frame, "error", is_wrong);
    kl_ui_set_css_class(self->file, "dim-label", !is_wrong);
    gtk_widget_set_visible(self->file, icon != NULL);
    gtk_widget_set_visible(GTK_WIDGET(self->picture), !icon);
}

/* @name is an id or a file's name. */
static void show(KlFilterTile *self, const KlFilter *filter, const char *name, const char *problem)
{
    const char *title = filter ? kl_ui_filter_text(filter, filter->title) : name;
    const char *summary = filter ? kl_ui_filter_text(filter, filter->summary) : "";

    forget(self);
    self->filter = filter ? kl_filter_ref(filter) : NULL;
    self->terms = filter ? kl_search_terms_new_for_filter(filter, name)
                         : kl_search_terms_new(title, name, "", "");
    show_title(self, title, problem ? problem : summary);
}

void kl_filter_tile_show_filter(KlFilterTile *self, const KlFilter *filter)
{
    show(self, filter, filter->id, NULL);
}

static const char *icon_for(const KlFilter *filter)
{
    if (!filter)
        return WARNING_ICON;
    if (filter->source->language == KL_LANGUAGE_CUBE)
        return "color-select-symbolic";
    if (!kl_filter_has_code(filter))
        return "network-workgroup-symbolic";
    return filter->source->packaged ? "package-x-generic-symbolic" : "text-x-generic-symbolic";
}

void kl_filter_tile_show_entry(KlFilterTile *self, const KlFolderEntry *entry)
{
    g_autofree char *name = g_filename_display_basename(entry->path);

    show(self, entry->filter, name, entry->problem);
    self->path = g_strdup(entry->path);
    show_icon(self, icon_for(entry->filter), name, !entry->filter);
}

void kl_filter_tile_show_look(KlFilterTile *self, const KlLookEntry *entry)
{
    const KlLook *look = entry->look;
    g_autofree char *summary = g_strjoin(" ", look->summary, _("Looks"), NULL);
    g_autofree char *deletion = g_strdup_printf(_("Delete “%s”"), look->title);

    forget(self);
    /* Translators: any words that people may search for looks by, with ; between. */
    self->terms = kl_search_terms_new(look->title, look->name, _("preset;style"), summary);
    show_title(self, look->title, entry->problem ? entry->problem : look->summary);
    show_icon(self, entry->problem ? WARNING_ICON : NULL, "", entry->problem != NULL);
    gtk_widget_set_visible(self->delete_button, look->path != NULL);
    gtk_widget_set_tooltip_text(self->delete_button, deletion);
    kl_ui_set_accessible_name(self->delete_button, deletion);
}

static void on_delete_clicked(KlFilterTile *self)
{
    g_signal_emit_by_name(self, "delete");
}

void kl_filter_tile_set_thumbnail(KlFilterTile *self, GdkTexture *texture)
{
    gtk_picture_set_paintable(self->picture, GDK_PAINTABLE(texture));
}

const KlFilter *kl_filter_tile_get_filter(KlFilterTile *self)
{
    return self->filter;
}

const char *kl_filter_tile_get_path(KlFilterTile *self)
{
    return self->path;
}

KlMatch kl_filter_tile_match(KlFilterTile *self, const char *query)
{
    return kl_search_terms_match(self->terms, query);
}

static void kl_filter_tile_finalize(GObject *object)
{
    forget(KL_FILTER_TILE(object));
    G_OBJECT_CLASS(kl_filter_tile_parent_class)->finalize(object);
}

static void kl_filter_tile_class_init(KlFilterTileClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = kl_filter_tile_finalize;
    kl_signal_new(KL_TYPE_FILTER_TILE, "delete", G_TYPE_NONE);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("stack/filter-tile.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlFilterTile, frame);
    gtk_widget_class_bind_template_child(widget_class, KlFilterTile, file);
    gtk_widget_class_bind_template_child(widget_class, KlFilterTile, picture);
    gtk_widget_class_bind_template_child(widget_class, KlFilterTile, icon);
    gtk_widget_class_bind_template_child(widget_class, KlFilterTile, caption);
    gtk_widget_class_bind_template_child(widget_class, KlFilterTile, title);
    gtk_widget_class_bind_template_child(widget_class, KlFilterTile, delete_button);
    gtk_widget_class_bind_template_callback(widget_class, on_delete_clicked);
}

static void kl_filter_tile_init(KlFilterTile *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_widget_set_size_request(self->frame, KL_THUMBNAIL_SIZE.width, KL_THUMBNAIL_SIZE.height);
}
