#include "window/stack/mask-menu.h"

#include "window/stack/filter-folder.h"
#include "window/ui.h"

#include <glib/gi18n.h>

#define KEY "mask-menu"

typedef struct {
    GPtrArray *filters; /* ours, and then the user's */
    guint n_ours;
    GMenu *users;
    KlFilterFolder *folder; /* only while it shows */
} MaskMenu;

static void add_item(MaskMenu *self, GMenu *section, const KlFilter *filter)
{
    /* A lone underscore would mark a mnemonic. */
    g_autoptr(GString) title = g_string_new(kl_ui_filter_text(filter, filter->title));
    g_autofree char *action = g_strdup_printf("masks.add(uint32 %u)", self->filters->len);

    g_string_replace(title, "_", "__", 0);
    g_menu_append(section, title->str, action);
    g_ptr_array_add(self->filters, (void *)kl_filter_ref(filter));
}

/* A colour table is a filter too, but nobody means one as a mask. */
static gboolean could_be_mask(const KlFilter *filter)
{
    KlStep step = kl_step_new(filter);

    return filter->source->language != KL_LANGUAGE_CUBE && !kl_step_reshapes(&step);
}

static void on_listed(const GArray *entries, void *data)
{
    MaskMenu *self = data;

    g_menu_remove_all(self->users);
    g_ptr_array_set_size(self->filters, (int)self->n_ours);
    for (guint i = 0; i < entries->len; i++) {
        const KlFilter *filter = g_array_index(entries, KlFolderEntry, i).filter;

        if (filter && could_be_mask(filter))
            add_item(self, self->users, filter);
    }
}

static void on_show(MaskMenu *self)
{
    self->folder = kl_filter_folder_new(on_listed, self);
}

static void on_hide(MaskMenu *self)
{
    g_clear_pointer(&self->folder, kl_filter_folder_free);
}

static void free_menu(void *data)
{
    MaskMenu *self = data;

    on_hide(self);
    g_ptr_array_unref(self->filters);
    g_object_unref(self->users);
    g_free(self);
}

/* Most cards never need theirs. */
static void create_popup(GtkMenuButton *button, void *unused)
{
    if (gtk_menu_button_get_popover(button))
        return;

    MaskMenu *self = g_new0(MaskMenu, 1);
    g_autoptr(GMenu) menu = g_menu_new();
    g_autoptr(GMenu) ours = g_menu_new();
    g_autoptr(GMenu) copying = g_menu_new();

    self->filters = g_ptr_array_new_with_free_func((GDestroyNotify)kl_filter_unref);
    self->users = g_menu_new();
    for (const KlFilter *const *mask = kl_masks(); *mask; mask++)
        add_item(self, ours, *mask);
    self->n_ours = self->filters->len;
    g_menu_append(copying, _("_Copy Masks"), "masks.copy");
    g_menu_append(copying, _("_Paste Masks"), "masks.paste");
    g_menu_append_section(menu, NULL, G_MENU_MODEL(ours));
    g_menu_append_section(menu, NULL, G_MENU_MODEL(copying));
    g_menu_append_section(menu, kl_category_title(KL_CATEGORY_USER), G_MENU_MODEL(self->users));
    gtk_menu_button_set_menu_model(button, G_MENU_MODEL(menu));

    GObject *popover = G_OBJECT(gtk_menu_button_get_popover(button));

    g_object_set_data_full(popover, KEY, self, free_menu);
    g_signal_connect_swapped(popover, "show", G_CALLBACK(on_show), self);
    g_signal_connect_swapped(popover, "hide", G_CALLBACK(on_hide), self);
}

void kl_mask_menu_attach(GtkMenuButton *button)
{
    gtk_menu_button_set_create_popup_func(button, create_popup, NULL, NULL);
}

const KlFilter *kl_mask_menu_get(GtkMenuButton *button, guint index)
{
    const MaskMenu *self = g_object_get_data(G_OBJECT(gtk_menu_button_get_popover(button)), KEY);

    return self->filters->pdata[index];
}
