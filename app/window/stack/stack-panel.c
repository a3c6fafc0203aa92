#include "window/stack/stack-panel.h"

#include "recipe/looks.h"
#include "recipe/presets.h"
#include "window/editor/consent.h"
#include "window/stack/filter-card.h"
#include "window/stack/filter-folder.h"
#include "window/stack/filter-selector.h"
#include "window/ui.h"

#include <glib/gi18n.h>

/* What the empty stack offers. */
#define FIRST_FILTER "gaussian-blur"
enum {
    N_FIRST_LOOKS = 4
};

struct _KlStackPanel {
    GtkBox parent;
    GtkMenuButton *add_button;
    KlFilterSelector *selector;
    GtkScrolledWindow *scroller;
    GtkBox *cards;
    GtkWidget *empty;
    GtkButton *first_filter;
    GtkGrid *first_looks;

    const KlModels *models;
    KlDocument *document;
    const KlPreset *preset; /* that waits for the @folder to be read */
    KlFilterFolder *folder;
};

G_DEFINE_FINAL_TYPE(KlStackPanel, kl_stack_panel, GTK_TYPE_BOX)

/* ---- Cards ---- */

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

static gboolean scroll_to_end(void *adjustment)
{
    gtk_adjustment_set_value(adjustment, gtk_adjustment_get_upper(adjustment));
    return G_SOURCE_REMOVE;
}

/* New cards have their size only after this frame's layout. */
static gboolean on_next_frame(GtkWidget *scroller, GdkFrameClock *clock, void *data)
{
    GtkAdjustment *adjustment = gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(scroller));

    g_idle_add_full(G_PRIORITY_DEFAULT, scroll_to_end, g_object_ref(adjustment), g_object_unref);
    return G_SOURCE_REMOVE;
}

static void show_last_card(KlStackPanel *self)
{
    gtk_widget_add_tick_callback(GTK_WIDGET(self->scroller), on_next_frame, NULL, NULL);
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
    if (n_new == 1 && newest == previous && recipe->len > 1)
        show_last_card(self);
}

/* Of the cards from @first on. */
static void set_cards_open(KlStackPanel *self, guint first, gboolean open)
{
    guint index = 0;

    for (GtkWidget *card = NULL; (card = card_after(self, card)); index++) {
        if (index >= first)
            kl_filter_card_set_open(KL_FILTER_CARD(card), open);
    }
}

/* ---- Adding ---- */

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

/* Its cards come collapsed, so that all of it is in sight. */
static void on_look_chosen(KlStackPanel *self, const KlLookChoice *choice)
{
    g_autoptr(KlRecipe) look = kl_workbench_adopt(self->models->workbench, choice->look);
    g_autoptr(KlRecipe) recipe = kl_recipe_copy(choice->before);

    kl_recipe_extend(recipe, look);
    kl_document_set_recipe(self->document, recipe);
    set_cards_open(self, choice->before->len, look->len == 1);
    show_last_card(self);
    kl_consent_ask_to_run(GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(self))), self->document);
}

/* The button goes away with the empty stack, and the keys need somewhere to be. */
static void on_first_filter_clicked(KlStackPanel *self)
{
    gtk_widget_grab_focus(GTK_WIDGET(self->add_button));
    on_chosen(self, kl_filter_find(FIRST_FILTER, NULL));
}

static void on_first_look_clicked(KlStackPanel *self, GObject *button)
{
    g_autoptr(KlRecipe) look = kl_look_load(g_object_get_data(button, "look"), NULL, NULL);
    g_autoptr(KlRecipe) nothing = kl_recipe_new();

    gtk_widget_grab_focus(GTK_WIDGET(self->add_button));
    on_look_chosen(self, &(KlLookChoice){ nothing, look });
}

static void add_first_offers(KlStackPanel *self)
{
    const KlFilter *filter = kl_filter_find(FIRST_FILTER, NULL);
    g_autoptr(GPtrArray) looks = kl_looks_bundled();

    gtk_button_set_label(self->first_filter, _(filter->title));
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->first_filter), _(filter->summary));
    for (int i = 0; i < N_FIRST_LOOKS; i++) {
        const KlLook *look = looks->pdata[i];
        GtkWidget *button = gtk_button_new_with_label(look->title);

        gtk_label_set_ellipsize(GTK_LABEL(gtk_button_get_child(GTK_BUTTON(button))),
                                PANGO_ELLIPSIZE_END);
        gtk_widget_set_tooltip_text(button, look->summary);
        g_object_set_data_full(G_OBJECT(button), "look", kl_look_copy(look),
                               (GDestroyNotify)kl_look_free);
        kl_follow(button, "clicked", on_first_look_clicked, self);
        gtk_grid_attach(self->first_looks, button, i % 2, i / 2, 1, 1);
    }
}

/* ---- The panel ---- */

static void on_action(GtkWidget *widget, const char *action, GVariant *parameter)
{
    KlStackPanel *self = KL_STACK_PANEL(widget);
    g_autoptr(KlRecipe) nothing = kl_recipe_new();

    if (g_str_equal(action, "stack.remove-all"))
        kl_document_set_recipe(self->document, nothing);
    else
        set_cards_open(self, 0, g_str_equal(action, "stack.expand-all"));
}

void kl_stack_panel_bind(KlStackPanel *self, const KlModels *models)
{
    self->models = models;
    self->document = models->document;
    kl_follow(self->document, "changed", show_document, self);
    kl_filter_selector_bind(self->selector, models);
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
    gtk_widget_class_bind_template_child(widget_class, KlStackPanel, first_filter);
    gtk_widget_class_bind_template_child(widget_class, KlStackPanel, first_looks);
    gtk_widget_class_bind_template_callback(widget_class, on_chosen);
    gtk_widget_class_bind_template_callback(widget_class, on_look_chosen);
    gtk_widget_class_bind_template_callback(widget_class, on_first_filter_clicked);
    gtk_widget_class_install_action(widget_class, "stack.collapse-all", NULL, on_action);
    gtk_widget_class_install_action(widget_class, "stack.expand-all", NULL, on_action);
    gtk_widget_class_install_action(widget_class, "stack.remove-all", NULL, on_action);
}

static void kl_stack_panel_init(KlStackPanel *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    add_first_offers(self);
}
