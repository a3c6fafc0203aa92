#include "window/strip/filmstrip.h"

#include "recipe/looks.h"
#include "window/strip/slide-view.h"
#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlFilmstrip {
    GtkBox parent;
    GtkListView *list;
    GtkAdjustment *scroll;
    GtkLabel *place;
    GtkMenuButton *chosen;
    GMenu *looks;

    const KlModels *models;
    GtkSelectionModel *selection; /* the list's */
    gboolean owes_scroll;         /* to the current photo, once the list has a width */
};

G_DEFINE_FINAL_TYPE(KlFilmstrip, kl_filmstrip, GTK_TYPE_BOX)

/* ---- The selection ---- */

static guint count_selected(KlFilmstrip *self)
{
    g_autoptr(GtkBitset) selected = gtk_selection_model_get_selection(self->selection);

    return (guint)gtk_bitset_get_size(selected);
}

gboolean kl_filmstrip_has_several_selected(KlFilmstrip *self)
{
    return count_selected(self) > 1;
}

void kl_filmstrip_select_all(KlFilmstrip *self)
{
    gtk_selection_model_select_all(self->selection);
}

GPtrArray *kl_filmstrip_list_chosen(KlFilmstrip *self)
{
    KlAlbum *album = self->models->album;
    gboolean all = !kl_filmstrip_has_several_selected(self);
    GPtrArray *photos = kl_original_list_of(NULL);

    for (guint i = 0; i < kl_album_count(album); i++) {
        if (all || gtk_selection_model_is_selected(self->selection, i))
            g_ptr_array_add(photos, kl_original_new(kl_album_slide(album, i)->file, NULL));
    }
    return photos;
}

static void show_chosen(KlFilmstrip *self)
{
    guint selected = count_selected(self);
    guint all = kl_album_count(self->models->album);
    g_autofree char *label =
        selected > 1 ? g_strdup_printf(ngettext("%u Selected", "%u Selected", selected), selected)
                     : g_strdup_printf(ngettext("%u Photo", "All %u Photos", all), all);

    gtk_menu_button_set_label(self->chosen, label);
    kl_ui_set_accessible_name(GTK_WIDGET(self->chosen), label);
}

static void on_selection_changed(KlFilmstrip *self)
{
    KlAlbum *album = self->models->album;
    g_autoptr(GtkBitset) selected = gtk_selection_model_get_selection(self->selection);
    int steps = (int)gtk_bitset_get_minimum(selected) - (int)kl_album_position(album);

    show_chosen(self);
    if (gtk_bitset_get_size(selected) == 1 && steps != 0)
        kl_album_step(album, steps);
}

static void list_looks(GtkMenuButton *button, void *data)
{
    GMenu *menu = KL_FILMSTRIP(data)->looks;
    g_autoptr(GPtrArray) looks = kl_looks_list();

    g_menu_remove_all(menu);
    for (guint i = 0; i < looks->len; i++) {
        const KlLook *look = looks->pdata[i];
        g_autoptr(GString) title = g_string_new(look->title);

        g_string_replace(title, "_", "__", 0); /* a lone one would mark a mnemonic */

        g_autoptr(GMenuItem) item = g_menu_item_new(title->str, NULL);

        g_menu_item_set_action_and_target(item, "giving.look", "s", look->name);
        g_menu_append_item(menu, item);
    }
}

/* ---- Scrolling ---- */

static void ask_for_pictures(KlFilmstrip *self)
{
    double left = gtk_adjustment_get_value(self->scroll);
    double right = left + gtk_adjustment_get_page_size(self->scroll);
    int scale = gtk_widget_get_scale_factor(GTK_WIDGET(self));

    kl_slide_pictures_set_view(
        self->models->slide_pictures, (int)left / KL_SLIDE_WIDTH, (int)right / KL_SLIDE_WIDTH,
        (KlSize){ KL_SLIDE_PICTURE.width * scale, KL_SLIDE_PICTURE.height * scale });
}

/* With a neighbour to each side. */
static void scroll_to_current(KlFilmstrip *self)
{
    double left = (double)kl_album_position(self->models->album) * KL_SLIDE_WIDTH;
    double page = gtk_adjustment_get_page_size(self->scroll);
    double margin = CLAMP((page - KL_SLIDE_WIDTH) / 2, 0, KL_SLIDE_WIDTH);

    self->owes_scroll = gtk_adjustment_get_upper(self->scroll) < left + KL_SLIDE_WIDTH;
    gtk_adjustment_clamp_page(self->scroll, left - margin, left + KL_SLIDE_WIDTH + margin);
    if (!self->owes_scroll)
        ask_for_pictures(self);
}

static gboolean pay_scroll(void *data)
{
    if (gtk_widget_get_root(data))
        scroll_to_current(data);
    return G_SOURCE_REMOVE;
}

/* That happens in the middle of the list's layout, which would undo a scroll. */
static void on_extent_changed(KlFilmstrip *self)
{
    if (self->owes_scroll)
        g_idle_add_full(G_PRIORITY_DEFAULT, pay_scroll, g_object_ref(self), g_object_unref);
    else
        ask_for_pictures(self);
}

/* Most mice have only a wheel that turns up and down. */
static gboolean on_wheel(KlFilmstrip *self, double across, double down,
                         GtkEventControllerScroll *wheel)
{
    double step =
        gtk_event_controller_scroll_get_unit(wheel) == GDK_SCROLL_UNIT_WHEEL ? KL_SLIDE_WIDTH : 1;

    gtk_adjustment_set_value(self->scroll, gtk_adjustment_get_value(self->scroll) + down * step);
    return down != 0;
}

/* ---- The album ---- */

static void on_position_changed(KlFilmstrip *self)
{
    KlAlbum *album = self->models->album;

    /* Translators: the place of a photo in the filmstrip, as in "3 of 12". */
    kl_ui_label_printf(self->place, _("%u of %u"), kl_album_position(album) + 1,
                       kl_album_count(album));
    if (!kl_filmstrip_has_several_selected(self))
        gtk_selection_model_select_item(self->selection, kl_album_position(album), TRUE);
    scroll_to_current(self);
}

static void on_album_changed(KlFilmstrip *self)
{
    gtk_widget_set_visible(GTK_WIDGET(self), kl_album_count(self->models->album) > 0);
    show_chosen(self);
}

static void on_item_setup(GtkListItemFactory *factory, GtkListItem *item)
{
    gtk_list_item_set_child(item, g_object_new(KL_TYPE_SLIDE_VIEW, NULL));
}

static void on_item_bind(GtkListItemFactory *factory, GtkListItem *item)
{
    kl_slide_view_show(KL_SLIDE_VIEW(gtk_list_item_get_child(item)), gtk_list_item_get_item(item));
}

static void on_item_unbind(GtkListItemFactory *factory, GtkListItem *item)
{
    kl_slide_view_show(KL_SLIDE_VIEW(gtk_list_item_get_child(item)), NULL);
}

void kl_filmstrip_bind(KlFilmstrip *self, const KlModels *models)
{
    GListModel *slides = kl_album_slides(models->album);
    g_autoptr(GtkMultiSelection) selection = gtk_multi_selection_new(g_object_ref(slides));

    self->models = models;
    self->selection = GTK_SELECTION_MODEL(selection);
    gtk_list_view_set_model(self->list, self->selection);
    kl_follow(selection, "items-changed", on_album_changed, self);
    kl_follow(selection, "selection-changed", on_selection_changed, self);
    kl_follow(models->album, "notify::position", on_position_changed, self);
    kl_follow(self->scroll, "changed", on_extent_changed, self);
    kl_follow(self->scroll, "value-changed", ask_for_pictures, self);
}

static void kl_filmstrip_class_init(KlFilmstripClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    gtk_widget_class_set_template_from_resource(widget_class, KL_UI_RESOURCE("strip/filmstrip.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlFilmstrip, list);
    gtk_widget_class_bind_template_child(widget_class, KlFilmstrip, scroll);
    gtk_widget_class_bind_template_child(widget_class, KlFilmstrip, place);
    gtk_widget_class_bind_template_child(widget_class, KlFilmstrip, chosen);
    gtk_widget_class_bind_template_child(widget_class, KlFilmstrip, looks);
    gtk_widget_class_bind_template_callback(widget_class, on_item_setup);
    gtk_widget_class_bind_template_callback(widget_class, on_item_bind);
    gtk_widget_class_bind_template_callback(widget_class, on_item_unbind);
    gtk_widget_class_bind_template_callback(widget_class, on_wheel);
}

static void kl_filmstrip_init(KlFilmstrip *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_menu_button_set_create_popup_func(self->chosen, list_looks, self, NULL);
    /* GTK 4.8 leaves the focus in a submenu that has closed, and no key would work. */
    kl_follow(gtk_menu_button_get_popover(self->chosen), "closed", gtk_widget_grab_focus,
              self->chosen);
}
