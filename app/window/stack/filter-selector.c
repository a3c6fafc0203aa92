#include "window/stack/filter-selector.h"

#include "recipe/look-steps.h"
#include "recipe/presets.h"
#include "window/stack/filter-tile.h"
#include "window/stack/look-dialogs.h"
#include "window/stack/tile-pictures.h"
#include "window/ui.h"

#include <glib/gi18n.h>

/* Each category is a section, and so are the looks. */
enum {
    LOOKS = KL_N_CATEGORIES,
    N_SECTIONS
};

/* The lengths are in GTK's pixels. */
enum {
    FEWEST_COLUMNS = 2,
    MOST_COLUMNS = 4,
    COLUMN_WIDTH = 128,
    MARGIN = 32,
    LEAST_HEIGHT = 130, /* of the list of tiles */
    MOST_HEIGHT = 460,
};

struct _KlFilterSelector {
    GtkPopover parent;
    GtkSearchEntry *search;
    GtkStack *pages;
    GtkScrolledWindow *results;
    GtkWidget *nothing;
    GtkBox *categories;
    GtkOrientable *actions;

    const KlModels *models;
    GtkWidget *headings[N_SECTIONS];
    GtkFlowBox *boxes[N_SECTIONS];
    GPtrArray *tiles;       /* of kl_offers(), in its order */
    KlFilterFolder *folder; /* only while it shows */
    GArray *looks;          /* of KlLookEntry, one for each tile of their section */
    GCancellable *reading;
    KlTilePictures *pictures;
    KlFilterTile *best_match;
};

G_DEFINE_FINAL_TYPE(KlFilterSelector, kl_filter_selector, GTK_TYPE_POPOVER)

static guint chosen_signal, look_chosen_signal;

/* ---- Tiles ---- */

/* The user's own filters come first, and then the looks. */
static int section_at(int position)
{
    return (KL_CATEGORY_USER + position) % N_SECTIONS;
}

static KlFilterTile *tile_at(GtkFlowBox *box, guint index)
{
    return KL_FILTER_TILE(gtk_flow_box_get_child_at_index(box, (int)index));
}

static KlFilterTile *add_tile(KlFilterSelector *self, int section)
{
    GtkWidget *tile = g_object_new(KL_TYPE_FILTER_TILE, NULL);

    gtk_flow_box_append(self->boxes[section], tile);
    return KL_FILTER_TILE(tile);
}

static void drop_tiles_from(KlFilterSelector *self, int section, guint index)
{
    for (KlFilterTile *spare = NULL; (spare = tile_at(self->boxes[section], index));)
        gtk_flow_box_remove(self->boxes[section], GTK_WIDGET(spare));
}

static void show_picture(KlFilterSelector *self, guint index)
{
    KlFilterTile *tile = index < self->tiles->len
                             ? self->tiles->pdata[index]
                             : tile_at(self->boxes[LOOKS], index - self->tiles->len);

    if (tile)
        kl_filter_tile_set_thumbnail(tile, kl_tile_pictures_get(self->pictures, index));
}

/* ---- Choosing ---- */

static GtkWindow *window_of(KlFilterSelector *self)
{
    return GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(self)));
}

static const KlLookEntry *look_of(KlFilterSelector *self, KlFilterTile *tile)
{
    return &g_array_index(self->looks, KlLookEntry,
                          gtk_flow_box_child_get_index(GTK_FLOW_BOX_CHILD(tile)));
}

static void choose_look(KlFilterSelector *self, const KlLookEntry *entry)
{
    g_autoptr(GPtrArray) looks = kl_look_entries_list_recipes(self->looks);
    g_autoptr(KlRecipe) before =
        kl_recipe_before_look(kl_document_recipe(self->models->document), looks);

    if (entry->problem)
        kl_ui_show_open_error(window_of(self), entry->look->title,
                              &(GError){ .message = entry->problem });
    else
        g_signal_emit(self, look_chosen_signal, 0, &(KlLookChoice){ before, entry->recipe });
}

static void choose(KlFilterSelector *self, KlFilterTile *tile)
{
    const KlFilter *filter = kl_filter_tile_get_filter(tile);

    gtk_popover_popdown(GTK_POPOVER(self));
    if (filter)
        g_signal_emit(self, chosen_signal, 0, filter);
    else if (gtk_widget_get_parent(GTK_WIDGET(tile)) == GTK_WIDGET(self->boxes[LOOKS]))
        choose_look(self, look_of(self, tile));
    else
        gtk_widget_activate_action(GTK_WIDGET(self), "win.edit-file", "^ay",
                                   kl_filter_tile_get_path(tile));
}

static void on_delete(KlFilterSelector *self, KlFilterTile *tile)
{
    gtk_popover_popdown(GTK_POPOVER(self));
    kl_look_ask_to_delete(window_of(self), look_of(self, tile)->look);
}

/* ---- Searching ---- */

static void on_search_changed(KlFilterSelector *self)
{
    const char *query = gtk_editable_get_text(GTK_EDITABLE(self->search));
    KlMatch best = KL_MATCH_NONE;

    self->best_match = NULL;
    for (int position = 0; position < N_SECTIONS; position++) {
        int section = section_at(position);
        KlFilterTile *tile = NULL;
        gboolean has_tiles = FALSE;

        for (guint i = 0; (tile = tile_at(self->boxes[section], i)); i++) {
            KlMatch match = kl_filter_tile_match(tile, query);

            gtk_widget_set_visible(GTK_WIDGET(tile), match != KL_MATCH_NONE);
            gtk_widget_remove_css_class(GTK_WIDGET(tile), "best");
            has_tiles |= match != KL_MATCH_NONE;
            if (match > best) {
                best = match;
                self->best_match = tile;
            }
        }
        gtk_widget_set_visible(self->headings[section], has_tiles);
        gtk_widget_set_visible(GTK_WIDGET(self->boxes[section]), has_tiles);
    }
    if (self->best_match && *query) /* it shows what Enter would choose */
        gtk_widget_add_css_class(GTK_WIDGET(self->best_match), "best");
    gtk_stack_set_visible_child(self->pages,
                                self->best_match ? GTK_WIDGET(self->results) : self->nothing);
}

static void on_search_activated(KlFilterSelector *self)
{
    if (self->best_match)
        choose(self, self->best_match);
}

/* ---- What the user has ---- */

/* Tiles are kept, so that the focus and the place in the list stay. */
static void on_listed(const GArray *entries, void *data)
{
    KlFilterSelector *self = data;
    GtkFlowBox *box = self->boxes[KL_CATEGORY_USER];

    for (guint i = 0; i < entries->len; i++) {
        KlFilterTile *tile = tile_at(box, i) ? tile_at(box, i) : add_tile(self, KL_CATEGORY_USER);

        kl_filter_tile_show_entry(tile, &g_array_index(entries, KlFolderEntry, i));
    }
    drop_tiles_from(self, KL_CATEGORY_USER, entries->len);
    on_search_changed(self);
}

static void update_pictures(KlFilterSelector *self)
{
    int scale = gtk_widget_get_scale_factor(GTK_WIDGET(self));
    g_autoptr(GPtrArray) looks = kl_look_entries_list_recipes(self->looks);

    if (gtk_widget_get_visible(GTK_WIDGET(self)))
        kl_tile_pictures_update(
            self->pictures, looks,
            (KlSize){ KL_THUMBNAIL_SIZE.width * scale, KL_THUMBNAIL_SIZE.height * scale });
}

static void on_looks_read(GObject *object, GAsyncResult *result, void *data)
{
    KlFilterSelector *self = data;
    GArray *entries = kl_look_entries_read_finish(result);

    if (!entries) /* it was cancelled, and @self may be gone */
        return;
    g_array_unref(self->looks);
    self->looks = entries;
    for (guint i = 0; i < entries->len; i++) {
        if (!tile_at(self->boxes[LOOKS], i))
            kl_follow(add_tile(self, LOOKS), "delete", on_delete, self);
        kl_filter_tile_show_look(tile_at(self->boxes[LOOKS], i),
                                 &g_array_index(entries, KlLookEntry, i));
    }
    drop_tiles_from(self, LOOKS, entries->len);
    on_search_changed(self);
    update_pictures(self);
}

static void read_looks(KlFilterSelector *self)
{
    g_cancellable_cancel(self->reading);
    g_clear_object(&self->reading);
    self->reading = g_cancellable_new();
    kl_look_entries_read_async(self->reading, on_looks_read, self);
}

/* ---- The popover ---- */

static void fit_across(KlFilterSelector *self, int room)
{
    int columns = CLAMP((room - MARGIN) / COLUMN_WIDTH, FEWEST_COLUMNS, MOST_COLUMNS);

    gtk_widget_set_size_request(GTK_WIDGET(self->results), columns * COLUMN_WIDTH, -1);
    gtk_orientable_set_orientation(self->actions, columns < MOST_COLUMNS
                                                      ? GTK_ORIENTATION_VERTICAL
                                                      : GTK_ORIENTATION_HORIZONTAL);
    for (int section = 0; section < N_SECTIONS; section++)
        gtk_flow_box_set_max_children_per_line(self->boxes[section], columns);
}

static int least_height(GtkWidget *widget)
{
    int least = 0;

    gtk_widget_measure(widget, GTK_ORIENTATION_VERTICAL, -1, &least, NULL, NULL, NULL);
    return least;
}

/* A small window may be on a screen that is no larger. So with too little room below its button,
 * the popover slides up over that, and then it shrinks. */
static void fit_to_window(KlFilterSelector *self)
{
    GtkWidget *window = GTK_WIDGET(window_of(self));
    GtkWidget *button = gtk_widget_get_parent(GTK_WIDGET(self));
    GdkRectangle anchor = { 0, 0, gtk_widget_get_width(button), gtk_widget_get_height(button) };
    double top = 0;

    fit_across(self, gtk_widget_get_width(window));
    gtk_widget_translate_coordinates(button, window, 0, 0, NULL, &top);

    int besides_tiles = least_height(gtk_popover_get_child(GTK_POPOVER(self))) -
                        least_height(GTK_WIDGET(self->pages)) + MARGIN;
    int room = gtk_widget_get_height(window) - anchor.height - besides_tiles;
    int height = CLAMP(room, LEAST_HEIGHT, MOST_HEIGHT);

    anchor.y = -CLAMP((int)top + height - room, 0, (int)top);
    gtk_scrolled_window_set_min_content_height(self->results, height);
    gtk_popover_set_pointing_to(GTK_POPOVER(self), &anchor);
    gtk_popover_set_has_arrow(GTK_POPOVER(self), anchor.y == 0);
}

/* Before GTK gives the popover its size. */
static void kl_filter_selector_show(GtkWidget *widget)
{
    KlFilterSelector *self = KL_FILTER_SELECTOR(widget);

    fit_to_window(self);
    GTK_WIDGET_CLASS(kl_filter_selector_parent_class)->show(widget);
    self->folder = kl_filter_folder_new(on_listed, self);
    read_looks(self);
    gtk_editable_set_text(GTK_EDITABLE(self->search), "");
    on_search_changed(self);
    gtk_adjustment_set_value(gtk_scrolled_window_get_vadjustment(self->results), 0);
    gtk_widget_grab_focus(GTK_WIDGET(self->search));
}

static void on_hide(KlFilterSelector *self)
{
    g_clear_pointer(&self->folder, kl_filter_folder_free);
    g_cancellable_cancel(self->reading);
    g_clear_object(&self->reading);
}

void kl_filter_selector_bind(KlFilterSelector *self, const KlModels *models)
{
    self->models = models;
    self->pictures = kl_tile_pictures_new(models);
    kl_follow(self->pictures, "changed", show_picture, self);
    kl_follow(models->photo, "opened", update_pictures, self);
    kl_follow(models->document, "restarted", update_pictures, self);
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

static void add_section(KlFilterSelector *self, int section)
{
    GtkWidget *heading = gtk_label_new(section == LOOKS ? _("Looks") : kl_category_title(section));
    GtkWidget *box = g_object_new(GTK_TYPE_FLOW_BOX, "selection-mode", GTK_SELECTION_NONE,
                                  "homogeneous", TRUE, NULL);

    gtk_label_set_xalign(GTK_LABEL(heading), 0);
    gtk_widget_set_css_classes(heading, (const char *[]){ "heading", "category", NULL });
    g_signal_connect_swapped(box, "child-activated", G_CALLBACK(choose), self);
    g_signal_connect_swapped(box, "keynav-failed", G_CALLBACK(on_keynav_failed), self);
    gtk_box_append(self->categories, heading);
    gtk_box_append(self->categories, box);
    self->headings[section] = heading;
    self->boxes[section] = GTK_FLOW_BOX(box);
}

static void kl_filter_selector_dispose(GObject *object)
{
    KlFilterSelector *self = KL_FILTER_SELECTOR(object);

    on_hide(self);
    g_clear_object(&self->pictures);
    g_clear_pointer(&self->tiles, g_ptr_array_unref);
    g_clear_pointer(&self->looks, g_array_unref);
    G_OBJECT_CLASS(kl_filter_selector_parent_class)->dispose(object);
}

static void kl_filter_selector_class_init(KlFilterSelectorClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = kl_filter_selector_dispose;
    widget_class->show = kl_filter_selector_show;
    look_chosen_signal = kl_signal_new(KL_TYPE_FILTER_SELECTOR, "look-chosen", G_TYPE_POINTER);
    chosen_signal = kl_signal_new(KL_TYPE_FILTER_SELECTOR, "chosen", G_TYPE_POINTER);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("stack/filter-selector.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlFilterSelector, search);
    gtk_widget_class_bind_template_child(widget_class, KlFilterSelector, pages);
    gtk_widget_class_bind_template_child(widget_class, KlFilterSelector, results);
    gtk_widget_class_bind_template_child(widget_class, KlFilterSelector, nothing);
    gtk_widget_class_bind_template_child(widget_class, KlFilterSelector, categories);
    gtk_widget_class_bind_template_child(widget_class, KlFilterSelector, actions);
    gtk_widget_class_bind_template_callback(widget_class, on_search_activated);
    gtk_widget_class_bind_template_callback(widget_class, on_search_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_hide);
}

static void kl_filter_selector_init(KlFilterSelector *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_search_entry_set_key_capture_widget(self->search, GTK_WIDGET(self));
    self->tiles = g_ptr_array_new();
    self->looks = g_array_new(FALSE, FALSE, sizeof(KlLookEntry));
    for (int position = 0; position < N_SECTIONS; position++)
        add_section(self, section_at(position));
    for (const KlFilter *const *filter = kl_offers(); *filter; filter++) {
        KlFilterTile *tile = add_tile(self, (*filter)->category);

        kl_filter_tile_show_filter(tile, *filter);
        g_ptr_array_add(self->tiles, tile);
    }
}
