#include "window/filter-selector.h"

#include "filters/filter.h"
#include "window/ui.h"

#include <glib/gi18n.h>

enum {
    TILES_PER_ROW = 3
};

typedef struct {
    const KlFilter *filter;
    GtkWidget *child; /* of its category's flow box */
    GtkPicture *picture;
} Tile;

struct _KlFilterSelector {
    GtkPopover parent;
    GtkSearchEntry *search;
    GtkStack *pages;
    GtkWidget *results, *nothing;
    GtkBox *categories;

    GtkWidget *headings[KL_N_CATEGORIES];
    GtkFlowBox *boxes[KL_N_CATEGORIES];
    GArray *tiles; /* in the order of kl_filters */
    const KlFilter *best_match;
};

G_DEFINE_FINAL_TYPE(KlFilterSelector, kl_filter_selector, GTK_TYPE_POPOVER)

static guint chosen_signal;

void kl_filter_selector_set_thumbnail(KlFilterSelector *self, int index, GdkTexture *texture)
{
    gtk_picture_set_paintable(g_array_index(self->tiles, Tile, index).picture,
                              GDK_PAINTABLE(texture));
}

static void choose(KlFilterSelector *self, const KlFilter *filter)
{
    gtk_popover_popdown(GTK_POPOVER(self));
    g_signal_emit(self, chosen_signal, 0, filter);
}

static gboolean name_matches(const KlFilter *filter, const char *query)
{
    g_autofree char *names = g_strjoin(" ", _(filter->title), filter->id, NULL);

    return g_str_match_string(query, names, TRUE);
}

static void on_search_changed(KlFilterSelector *self)
{
    const char *query = gtk_editable_get_text(GTK_EDITABLE(self->search));
    gboolean has_tiles[KL_N_CATEGORIES] = { 0 };

    self->best_match = NULL;
    for (guint i = 0; i < self->tiles->len; i++) {
        const Tile *tile = &g_array_index(self->tiles, Tile, i);
        const KlFilter *filter = tile->filter;
        g_autofree char *words =
            g_strjoin(" ", _(filter->title), filter->id, _(filter->summary), NULL);
        gboolean matches = g_str_match_string(query, words, TRUE);

        gtk_widget_set_visible(tile->child, matches);
        has_tiles[filter->category] |= matches;
        if (matches && (!self->best_match ||
                        (name_matches(filter, query) && !name_matches(self->best_match, query))))
            self->best_match = filter;
    }
    for (int c = 0; c < KL_N_CATEGORIES; c++) {
        gtk_widget_set_visible(self->headings[c], has_tiles[c]);
        gtk_widget_set_visible(GTK_WIDGET(self->boxes[c]), has_tiles[c]);
    }
    gtk_stack_set_visible_child(self->pages, self->best_match ? self->results : self->nothing);
}

static void on_search_activated(KlFilterSelector *self)
{
    if (self->best_match)
        choose(self, self->best_match);
}

static void on_tile_activated(KlFilterSelector *self, GtkWidget *child)
{
    for (guint i = 0; i < self->tiles->len; i++) {
        if (g_array_index(self->tiles, Tile, i).child == child)
            choose(self, g_array_index(self->tiles, Tile, i).filter);
    }
}

static void on_show(KlFilterSelector *self)
{
    gtk_editable_set_text(GTK_EDITABLE(self->search), "");
    on_search_changed(self);
    gtk_widget_grab_focus(GTK_WIDGET(self->search));
}

static void add_category(KlFilterSelector *self, KlCategory category)
{
    GtkWidget *heading = gtk_label_new(kl_category_title(category));
    GtkWidget *box = g_object_new(GTK_TYPE_FLOW_BOX, "selection-mode", GTK_SELECTION_NONE,
                                  "max-children-per-line", TILES_PER_ROW, NULL);

    gtk_label_set_xalign(GTK_LABEL(heading), 0);
    gtk_widget_set_css_classes(heading, (const char *[]){ "heading", "category", NULL });
    g_signal_connect_swapped(box, "child-activated", G_CALLBACK(on_tile_activated), self);
    gtk_box_append(self->categories, heading);
    gtk_box_append(self->categories, box);
    self->headings[category] = heading;
    self->boxes[category] = GTK_FLOW_BOX(box);
}

static void add_tile(KlFilterSelector *self, const KlFilter *filter)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 4);
    /* An overlay keeps its own size, whatever that of the picture on it. */
    GtkWidget *frame = g_object_new(GTK_TYPE_OVERLAY, "width-request", KL_THUMBNAIL_SIZE.width,
                                    "height-request", KL_THUMBNAIL_SIZE.height, "overflow",
                                    GTK_OVERFLOW_HIDDEN, "halign", GTK_ALIGN_CENTER, NULL);
    Tile tile = { filter, gtk_flow_box_child_new(), GTK_PICTURE(gtk_picture_new()) };

    gtk_widget_add_css_class(frame, "thumbnail");
    gtk_picture_set_content_fit(tile.picture, GTK_CONTENT_FIT_SCALE_DOWN);
    gtk_overlay_add_overlay(GTK_OVERLAY(frame), GTK_WIDGET(tile.picture));
    gtk_box_append(GTK_BOX(box), frame);
    gtk_box_append(GTK_BOX(box), gtk_label_new(_(filter->title)));
    gtk_flow_box_child_set_child(GTK_FLOW_BOX_CHILD(tile.child), box);
    gtk_widget_set_halign(tile.child, GTK_ALIGN_START);
    gtk_widget_set_tooltip_text(tile.child, _(filter->summary));
    kl_ui_set_accessible_name(tile.child, _(filter->title));
    gtk_flow_box_append(self->boxes[filter->category], tile.child);
    g_array_append_val(self->tiles, tile);
}

static void kl_filter_selector_finalize(GObject *object)
{
    g_array_unref(KL_FILTER_SELECTOR(object)->tiles);
    G_OBJECT_CLASS(kl_filter_selector_parent_class)->finalize(object);
}

static void kl_filter_selector_class_init(KlFilterSelectorClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = kl_filter_selector_finalize;
    chosen_signal = kl_ui_signal_new(KL_TYPE_FILTER_SELECTOR, "chosen", G_TYPE_POINTER);
    gtk_widget_class_set_template_from_resource(widget_class, KL_UI_RESOURCE("filter-selector.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlFilterSelector, search);
    gtk_widget_class_bind_template_child(widget_class, KlFilterSelector, pages);
    gtk_widget_class_bind_template_child(widget_class, KlFilterSelector, results);
    gtk_widget_class_bind_template_child(widget_class, KlFilterSelector, nothing);
    gtk_widget_class_bind_template_child(widget_class, KlFilterSelector, categories);
    gtk_widget_class_bind_template_callback(widget_class, on_search_activated);
    gtk_widget_class_bind_template_callback(widget_class, on_search_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_show);
}

static void kl_filter_selector_init(KlFilterSelector *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_search_entry_set_key_capture_widget(self->search, GTK_WIDGET(self));
    self->tiles = g_array_new(FALSE, FALSE, sizeof(Tile));
    for (int c = 0; c < KL_N_CATEGORIES; c++)
        add_category(self, c);
    for (const KlFilter *const *filter = kl_filters(); *filter; filter++)
        add_tile(self, *filter);
}
