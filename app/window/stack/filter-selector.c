#include "window/stack/filter-selector.h"

#include "recipe/presets.h"
#include "window/ui.h"

enum {
    TILES_PER_ROW = 4
};

struct _KlFilterSelector {
    GtkPopover parent;
    GtkSearchEntry *search;
    GtkStack *pages;
    GtkScrolledWindow *results;
    GtkWidget *nothing;
    GtkBox *categories;

    GtkWidget *headings[KL_N_CATEGORIES];
    GtkFlowBox *boxes[KL_N_CATEGORIES];
    GPtrArray *tiles;       /* of kl_offers(), in its order */
    KlFilterFolder *folder; /* only while it shows */
    KlFilterTile *best_match;
};

G_DEFINE_FINAL_TYPE(KlFilterSelector, kl_filter_selector, GTK_TYPE_POPOVER)

static guint chosen_signal;

void kl_filter_selector_set_thumbnail(KlFilterSelector *self, int index, GdkTexture *texture)
{
    kl_filter_tile_set_thumbnail(self->tiles->pdata[index], texture);
}

/* The user's own come first. */
static KlCategory category_at(int position)
{
    return (KL_CATEGORY_USER + position) % KL_N_CATEGORIES;
}

static KlFilterTile *tile_at(GtkFlowBox *box, guint index)
{
    return KL_FILTER_TILE(gtk_flow_box_get_child_at_index(box, (int)index));
}

static KlFilterTile *add_tile(KlFilterSelector *self, KlCategory category)
{
    GtkWidget *tile = g_object_new(KL_TYPE_FILTER_TILE, NULL);

    gtk_flow_box_append(self->boxes[category], tile);
    return KL_FILTER_TILE(tile);
}

static void choose(KlFilterSelector *self, KlFilterTile *tile)
{
    const KlFilter *filter = kl_filter_tile_get_filter(tile);

    gtk_popover_popdown(GTK_POPOVER(self));
    if (filter)
        g_signal_emit(self, chosen_signal, 0, filter);
    else
        gtk_widget_activate_action(GTK_WIDGET(self), "win.edit-file", "^ay",
                                   kl_filter_tile_get_path(tile));
}

static void on_search_changed(KlFilterSelector *self)
{
    const char *query = gtk_editable_get_text(GTK_EDITABLE(self->search));
    KlMatch best = KL_MATCH_NONE;

    self->best_match = NULL;
    for (int position = 0; position < KL_N_CATEGORIES; position++) {
        KlCategory category = category_at(position);
        KlFilterTile *tile = NULL;
        gboolean has_tiles = FALSE;

        for (guint i = 0; (tile = tile_at(self->boxes[category], i)); i++) {
            KlMatch match = kl_filter_tile_match(tile, query);

            gtk_widget_set_visible(GTK_WIDGET(tile), match != KL_MATCH_NONE);
            has_tiles |= match != KL_MATCH_NONE;
            if (match > best) {
                best = match;
                self->best_match = tile;
            }
        }
        gtk_widget_set_visible(self->headings[category], has_tiles);
        gtk_widget_set_visible(GTK_WIDGET(self->boxes[category]), has_tiles);
    }
    gtk_stack_set_visible_child(self->pages,
                                self->best_match ? GTK_WIDGET(self->results) : self->nothing);
}

static void on_search_activated(KlFilterSelector *self)
{
    if (self->best_match)
        choose(self, self->best_match);
}

/* Tiles are kept, so that the focus and the place in the list stay. */
static void on_listed(const GArray *entries, void *data)
{
    KlFilterSelector *self = data;
    GtkFlowBox *box = self->boxes[KL_CATEGORY_USER];

    for (guint i = 0; i < entries->len; i++) {
        KlFilterTile *tile = tile_at(box, i) ? tile_at(box, i) : add_tile(self, KL_CATEGORY_USER);

        kl_filter_tile_show_entry(tile, &g_array_index(entries, KlFolderEntry, i));
    }
    for (KlFilterTile *spare = NULL; (spare = tile_at(box, entries->len));)
        gtk_flow_box_remove(box, GTK_WIDGET(spare));
    on_search_changed(self);
}

static void on_show(KlFilterSelector *self)
{
    self->folder = kl_filter_folder_new(on_listed, self);
    gtk_editable_set_text(GTK_EDITABLE(self->search), "");
    on_search_changed(self);
    gtk_adjustment_set_value(gtk_scrolled_window_get_vadjustment(self->results), 0);
    gtk_widget_grab_focus(GTK_WIDGET(self->search));
}

static void on_hide(KlFilterSelector *self)
{
    g_clear_pointer(&self->folder, kl_filter_folder_free);
}

/* The arrow keys go on from one category into the next. */
static gboolean on_keynav_failed(KlFilterSelector *self, GtkDirectionType direction, GtkWidget *box)
{
    GtkWidget *(*beside)(GtkWidget *) =
        direction == GTK_DIR_UP ? gtk_widget_get_prev_sibling : gtk_widget_get_next_sibling;

    if (direction != GTK_DIR_UP && direction != GTK_DIR_DOWN)
        return FALSE;
    for (GtkWidget *next = beside(box); next; next = beside(next)) {
        if (gtk_widget_child_focus(next, direction))
            return TRUE;
    }
    return direction == GTK_DIR_UP && gtk_widget_grab_focus(GTK_WIDGET(self->search));
}

static void add_category(KlFilterSelector *self, KlCategory category)
{
    GtkWidget *heading = gtk_label_new(kl_category_title(category));
    GtkWidget *box =
        g_object_new(GTK_TYPE_FLOW_BOX, "selection-mode", GTK_SELECTION_NONE,
                     "max-children-per-line", TILES_PER_ROW, "homogeneous", TRUE, NULL);

    gtk_label_set_xalign(GTK_LABEL(heading), 0);
    gtk_widget_set_css_classes(heading, (const char *[]){ "heading", "category", NULL });
    g_signal_connect_swapped(box, "child-activated", G_CALLBACK(choose), self);
    g_signal_connect_swapped(box, "keynav-failed", G_CALLBACK(on_keynav_failed), self);
    gtk_box_append(self->categories, heading);
    gtk_box_append(self->categories, box);
    self->headings[category] = heading;
    self->boxes[category] = GTK_FLOW_BOX(box);
}

static void kl_filter_selector_dispose(GObject *object)
{
    on_hide(KL_FILTER_SELECTOR(object));
    g_clear_pointer(&KL_FILTER_SELECTOR(object)->tiles, g_ptr_array_unref);
    G_OBJECT_CLASS(kl_filter_selector_parent_class)->dispose(object);
}

static void kl_filter_selector_class_init(KlFilterSelectorClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = kl_filter_selector_dispose;
    chosen_signal = kl_signal_new(KL_TYPE_FILTER_SELECTOR, "chosen", G_TYPE_POINTER);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("stack/filter-selector.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlFilterSelector, search);
    gtk_widget_class_bind_template_child(widget_class, KlFilterSelector, pages);
    gtk_widget_class_bind_template_child(widget_class, KlFilterSelector, results);
    gtk_widget_class_bind_template_child(widget_class, KlFilterSelector, nothing);
    gtk_widget_class_bind_template_child(widget_class, KlFilterSelector, categories);
    gtk_widget_class_bind_template_callback(widget_class, on_search_activated);
    gtk_widget_class_bind_template_callback(widget_class, on_search_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_show);
    gtk_widget_class_bind_template_callback(widget_class, on_hide);
}

static void kl_filter_selector_init(KlFilterSelector *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_search_entry_set_key_capture_widget(self->search, GTK_WIDGET(self));
    self->tiles = g_ptr_array_new();
    for (int position = 0; position < KL_N_CATEGORIES; position++)
        add_category(self, category_at(position));
    for (const KlFilter *const *filter = kl_offers(); *filter; filter++) {
        KlFilterTile *tile = add_tile(self, (*filter)->category);

        kl_filter_tile_show_filter(tile, *filter);
        g_ptr_array_add(self->tiles, tile);
    }
}
