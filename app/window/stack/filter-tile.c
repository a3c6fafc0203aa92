#include "window/stack/filter-tile.h"

#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlFilterTile {
    GtkFlowBoxChild parent;
    GtkWidget *frame, *file;
    GtkPicture *picture;
    GtkImage *icon;
    GtkLabel *caption, *title;

    const KlFilter *filter;
    char *path;
    char *names, *words; /* to search: what it is called, and that with its summary */
};

G_DEFINE_FINAL_TYPE(KlFilterTile, kl_filter_tile, GTK_TYPE_FLOW_BOX_CHILD)

static void forget(KlFilterTile *self)
{
    g_clear_pointer(&self->filter, kl_filter_unref);
    g_clear_pointer(&self->path, g_free);
    g_clear_pointer(&self->names, g_free);
    g_clear_pointer(&self->words, g_free);
}

/* @name is an id or a file's name. */
static void show(KlFilterTile *self, const KlFilter *filter, const char *name, const char *problem)
{
    const char *title = filter ? kl_ui_filter_text(filter, filter->title) : name;
    const char *summary = filter ? kl_ui_filter_text(filter, filter->summary) : "";
    const char *tooltip = problem ? problem : *summary ? summary : title;

    forget(self);
    self->filter = filter ? kl_filter_ref(filter) : NULL;
    self->names = g_strjoin(" ", title, name, NULL);
    self->words = g_strjoin(" ", title, name, summary, NULL);
    gtk_label_set_text(self->title, title);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self), tooltip);
    kl_ui_set_accessible_name(GTK_WIDGET(self), title);
}

void kl_filter_tile_show_filter(KlFilterTile *self, const KlFilter *filter)
{
    show(self, filter, filter->id, NULL);
}

static const char *icon_for(const KlFilter *filter)
{
    if (!filter)
        return "dialog-warning-symbolic";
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
    gtk_image_set_from_icon_name(self->icon, icon_for(entry->filter));
    gtk_label_set_text(self->caption, entry->filter ? name : _("Has Errors"));
    kl_ui_set_css_class(self->frame, "error", !entry->filter);
    kl_ui_set_css_class(self->file, "dim-label", entry->filter != NULL);
    gtk_widget_set_visible(self->file, TRUE);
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

/* By the starts of words; but some languages put no spaces between theirs. */
static gboolean has_words(const char *text, const char *query)
{
    return g_str_match_string(query, text, TRUE) || (!g_str_is_ascii(query) && strstr(text, query));
}

KlMatch kl_filter_tile_match(KlFilterTile *self, const char *query)
{
    if (kl_name_matches(query, gtk_label_get_text(self->title)))
        return KL_MATCH_WHOLE_TITLE;
    if (has_words(self->names, query))
        return KL_MATCH_NAME;
    return has_words(self->words, query) ? KL_MATCH_SUMMARY : KL_MATCH_NONE;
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
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("stack/filter-tile.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlFilterTile, frame);
    gtk_widget_class_bind_template_child(widget_class, KlFilterTile, file);
    gtk_widget_class_bind_template_child(widget_class, KlFilterTile, picture);
    gtk_widget_class_bind_template_child(widget_class, KlFilterTile, icon);
    gtk_widget_class_bind_template_child(widget_class, KlFilterTile, caption);
    gtk_widget_class_bind_template_child(widget_class, KlFilterTile, title);
}

static void kl_filter_tile_init(KlFilterTile *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_widget_set_size_request(self->frame, KL_THUMBNAIL_SIZE.width, KL_THUMBNAIL_SIZE.height);
}
