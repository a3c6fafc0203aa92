#include "window/stack/stack-panel.h"

#include "recipe/presets.h"
#include "window/stack/filter-card.h"
#include "window/stack/filter-folder.h"
#include "window/stack/filter-selector.h"
#include "window/ui.h"

struct _KlStackPanel {
    GtkBox parent;
    GtkMenuButton *add_button;
    KlFilterSelector *selector;
    GtkScrolledWindow *scroller;
    GtkBox *cards;
    GtkWidget *empty;

    const KlModels *models;
    KlDocument *document;
    KlPhoto *photo;
    const KlPreset *preset; /* that waits for the @folder to be read */
    KlFilterFolder *folder;
    gboolean just_added; /* so scroll to the end once the new card has its size */
};

G_DEFINE_FINAL_TYPE(KlStackPanel, kl_stack_panel, GTK_TYPE_BOX)

static gboolean has_filter(const KlRecipe *recipe, const KlFilter *filter)
{
    for (guint i = 0; i < recipe->len; i++) {
        if (kl_recipe_step(recipe, i)->filter == filter)
            return TRUE;
    }
    return FALSE;
}

/* The first card from @first on that is for @filter. A filter that is made from text and has none
 * takes over the card of one that has left @recipe: most likely, its own older version. */
static GtkWidget *find_card(GtkWidget *first, const KlFilter *filter, const KlRecipe *recipe)
{
    GtkWidget *vacant = NULL;

    for (GtkWidget *card = first; card; card = gtk_widget_get_next_sibling(card)) {
        const KlFilter *shown = kl_filter_card_get_filter(KL_FILTER_CARD(card));

        if (shown == filter)
            return card;
        if (!vacant && filter->source && shown->source && !has_filter(recipe, shown))
            vacant = card;
    }
    return vacant;
}

static GtkWidget *card_after(KlStackPanel *self, GtkWidget *card)
{
    return kl_ui_child_after(GTK_WIDGET(self->cards), card);
}

/* Cards are kept where possible, so that a slider survives its own drag, and keeps the focus. */
static void show_document(KlStackPanel *self)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);
    GtkWidget *previous = NULL;
    GtkWidget *newest = NULL;
    int n_new = 0;

    for (guint i = 0; i < recipe->len; i++) {
        const KlFilter *filter = kl_recipe_step(recipe, i)->filter;
        GtkWidget *card = find_card(card_after(self, previous), filter, recipe);

        if (!card) {
            card = GTK_WIDGET(kl_filter_card_new(self->models));
            gtk_box_insert_child_after(self->cards, card, previous);
            newest = card;
            n_new++;
        } else if (card != card_after(self, previous)) {
            gtk_box_reorder_child_after(self->cards, card, previous);
        }
        kl_filter_card_show(KL_FILTER_CARD(card), i);
        previous = card;
    }
    for (GtkWidget *spare = NULL; (spare = card_after(self, previous));) {
        /* A number field that loses the focus as it goes must not edit the step now in its place.
         */
        kl_filter_card_retire(KL_FILTER_CARD(spare));
        gtk_box_remove(self->cards, spare);
    }
    gtk_widget_set_visible(GTK_WIDGET(self->scroller), recipe->len > 0);
    gtk_widget_set_visible(self->empty, recipe->len == 0);
    self->just_added = n_new == 1 && newest == previous && recipe->len > 1;
}

static void add_preset(KlStackPanel *self, const KlFilter *model)
{
    guint index = kl_document_recipe(self->document)->len;
    g_auto(KlStep) step =
        kl_preset_step(self->preset, model, kl_document_input_size(self->document, index));

    kl_document_append(self->document, &step);
    kl_canvas_tool_take(self->models->tool,
                        kl_tool_for_mask(kl_recipe_step(step.masks, 0)->filter, index, 0));
}

static void on_folder_read(const GArray *entries, void *data)
{
    KlStackPanel *self = data;
    const KlFilter *model = NULL;

    for (guint i = entries->len; i-- > 0;) {
        const KlFilter *filter = g_array_index(entries, KlFolderEntry, i).filter;

        model = filter && kl_filter_finds_subject(filter) ? filter : model;
    }
    g_clear_pointer(&self->folder, kl_filter_folder_free);
    add_preset(self, model);
}

static void choose_preset(KlStackPanel *self, const KlPreset *preset)
{
    g_clear_pointer(&self->folder, kl_filter_folder_free);
    self->preset = preset;
    if (preset->spares_subject)
        self->folder = kl_filter_folder_new(on_folder_read, self);
    else
        add_preset(self, NULL);
}

static void on_chosen(KlStackPanel *self, const KlFilter *filter)
{
    if (kl_preset_of(filter)) {
        choose_preset(self, kl_preset_of(filter));
        return;
    }
    kl_document_add(self->document, filter);
    if (filter->tool)
        kl_canvas_tool_take(
            self->models->tool,
            (KlToolUse){ filter->tool, kl_document_recipe(self->document)->len - 1 });
}

static gboolean scroll_to_end(void *adjustment)
{
    gtk_adjustment_set_value(adjustment, gtk_adjustment_get_upper(adjustment));
    return G_SOURCE_REMOVE;
}

/* This comes at the end of a layout, which is too late for that one to move the cards. */
static void on_extent_changed(KlStackPanel *self, GtkAdjustment *adjustment)
{
    if (self->just_added)
        g_idle_add_full(G_PRIORITY_DEFAULT, scroll_to_end, g_object_ref(adjustment),
                        g_object_unref);
    self->just_added = FALSE;
}

static void on_selector_shown(KlStackPanel *self)
{
    int scale = gtk_widget_get_scale_factor(GTK_WIDGET(self));
    g_autoptr(GPtrArray) looks = kl_recipe_list_new();

    kl_photo_request_thumbnails(
        self->photo, looks,
        (KlSize){ KL_THUMBNAIL_SIZE.width * scale, KL_THUMBNAIL_SIZE.height * scale });
}

static void on_thumbnail(KlStackPanel *self, const KlThumbnail *thumbnail)
{
    g_autoptr(GdkTexture) texture = kl_ui_texture_new(thumbnail->size, thumbnail->pixels);

    kl_filter_selector_set_thumbnail(self->selector, thumbnail->index, texture);
}

void kl_stack_panel_bind(KlStackPanel *self, const KlModels *models)
{
    self->models = models;
    self->document = models->document;
    self->photo = models->photo;
    kl_follow(self->document, "changed", show_document, self);
    kl_follow(self->photo, "thumbnail", on_thumbnail, self);
    kl_follow(self->selector, "show", on_selector_shown, self);
    show_document(self);
}

void kl_stack_panel_open_selector(KlStackPanel *self)
{
    gtk_menu_button_popup(self->add_button);
}

static void kl_stack_panel_dispose(GObject *object)
{
    g_clear_pointer(&KL_STACK_PANEL(object)->folder, kl_filter_folder_free);
    G_OBJECT_CLASS(kl_stack_panel_parent_class)->dispose(object);
}

static void kl_stack_panel_class_init(KlStackPanelClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = kl_stack_panel_dispose;
    g_type_ensure(KL_TYPE_FILTER_SELECTOR);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("stack/stack-panel.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlStackPanel, add_button);
    gtk_widget_class_bind_template_child(widget_class, KlStackPanel, selector);
    gtk_widget_class_bind_template_child(widget_class, KlStackPanel, scroller);
    gtk_widget_class_bind_template_child(widget_class, KlStackPanel, cards);
    gtk_widget_class_bind_template_child(widget_class, KlStackPanel, empty);
    gtk_widget_class_bind_template_callback(widget_class, on_chosen);
}

static void kl_stack_panel_init(KlStackPanel *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    g_signal_connect_object(gtk_scrolled_window_get_vadjustment(self->scroller), "changed",
                            G_CALLBACK(on_extent_changed), self, G_CONNECT_SWAPPED);
}
