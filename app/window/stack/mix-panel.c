#include "window/stack/mix-panel.h"

#include "recipe/presets.h"
#include "window/params/param-row.h"
#include "window/stack/mask-menu.h"
#include "window/stack/mask-panel.h"
#include "window/ui.h"

#include <glib/gi18n.h>
#include <math.h>

struct _KlMixPanel {
    GtkBox parent;
    GtkExpander *expander;
    GtkLabel *summary;
    GtkBox *controls;
    KlParamRow *opacity;
    GtkDropDown *blend;
    GtkToggleButton *tint;
    GtkImage *picture;
    GtkMenuButton *add;
    GtkBox *masks;

    const KlModels *models;
    guint index;
    gboolean has_tool; /* one of its masks is being set on the picture */
};

G_DEFINE_FINAL_TYPE(KlMixPanel, kl_mix_panel, GTK_TYPE_BOX)

static KlStep current_step(KlMixPanel *self)
{
    return *kl_recipe_step(kl_document_recipe(self->models->document), self->index);
}

/* ---- Editing ---- */

static void on_opacity_edited(KlMixPanel *self)
{
    KlStep step = current_step(self);

    step.opacity = *kl_param_row_get_value(self->opacity).numbers;
    kl_document_set_step(self->models->document, self->index, &step,
                         kl_param_row_get_gesture(self->opacity));
}

static void on_blend_chosen(KlMixPanel *self)
{
    KlStep step = current_step(self);

    step.blend = gtk_drop_down_get_selected(self->blend);
    kl_document_set_step(self->models->document, self->index, &step, 0);
}

static void on_tint_clicked(KlMixPanel *self)
{
    kl_canvas_tool_toggle_tint(self->models->tool, self->index);
}

static void add_mask(KlMixPanel *self, const KlFilter *filter)
{
    KlDocument *document = self->models->document;
    KlStep step = current_step(self);
    guint place = kl_step_count_masks(&step);
    g_auto(KlStep) mask =
        kl_mask_start(filter, NULL, kl_document_input_size(document, self->index));
    KlToolUse use = kl_tool_for_mask(filter, self->index, place);

    kl_document_set_mask(document, self->index, place, &mask, 0);
    /* An image has nothing to move until it has a file. */
    if (kl_filter_takes(filter, KL_PARAM_FILE))
        use.kind = KL_TOOL_NONE;
    kl_canvas_tool_take(self->models->tool, use);
}

static void on_action(GtkWidget *widget, const char *action, GVariant *parameter)
{
    KlMixPanel *self = KL_MIX_PANEL(widget);

    if (g_str_equal(action, "masks.copy"))
        kl_document_copy_masks(self->models->document, self->index);
    else if (g_str_equal(action, "masks.paste"))
        kl_document_paste_masks(self->models->document, self->index);
    else
        add_mask(self, kl_mask_menu_get(self->add, g_variant_get_uint32(parameter)));
}

/* ---- Following the models ---- */

static void show_tint(KlMixPanel *self)
{
    gtk_toggle_button_set_active(self->tint, kl_canvas_tool_tints(self->models->tool, self->index));
}

/* A mask that is being set on the picture has its settings in sight. */
static void on_tool_changed(KlMixPanel *self)
{
    KlToolUse use = kl_canvas_tool_get(self->models->tool);
    gboolean is_for_masks = use.kind && use.is_for_mask && use.step == self->index;

    if (is_for_masks && !self->has_tool)
        gtk_expander_set_expanded(self->expander, TRUE);
    self->has_tool = is_for_masks;
    show_tint(self);
}

static void add_part(GString *text, const char *part)
{
    g_string_append_printf(text, "%s%s", text->len ? " · " : "", part);
}

/* Such as "50% · Multiply · Ellipse". A percentage alone says what it is. */
static void show_summary(KlMixPanel *self, const KlStep *step)
{
    g_autoptr(GString) text = g_string_new(NULL);
    guint count = kl_step_count_masks(step);
    const KlFilter *first = count ? kl_recipe_step(step->masks, 0)->filter : NULL;
    g_autofree char *masks = g_strdup_printf(ngettext("%u mask", "%u masks", count), count);
    g_autofree char *percent = g_strdup_printf("%g%%", MIN(round(step->opacity * 1000), 999) / 10);

    if (step->opacity < 1 && !first && step->blend == KL_BLEND_NORMAL)
        g_string_printf(text, _("%s: %s"), _(kl_param_opacity.label), percent);
    else if (step->opacity < 1)
        add_part(text, percent);
    if (step->blend != KL_BLEND_NORMAL)
        add_part(text, _(kl_param_blend.choices[step->blend].label));
    if (first)
        add_part(text, count == 1 ? kl_ui_filter_text(first, first->title) : masks);
    kl_ui_label_printf(self->summary, "%s", text->len ? text->str : _("Opacity, Blend and Mask"));
    kl_ui_set_css_class(GTK_WIDGET(self->expander), "in-use", text->len > 0);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->expander),
                                   GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text->str, -1);
}

static void show_picture(KlMixPanel *self)
{
    const KlProbe *probe = gtk_widget_get_visible(GTK_WIDGET(self->tint))
                               ? kl_probes_mask(self->models->probes, self->index)
                               : NULL;

    if (!probe) {
        gtk_image_clear(self->picture);
        return;
    }

    gsize count = kl_rect_pixels(kl_rect_of(probe->mask_size));
    guint8 *pixels = g_malloc(4 * count);
    g_autoptr(GBytes) bytes = g_bytes_new_take(pixels, 4 * count);

    for (gsize i = 0; i < 4 * count; i++)
        pixels[i] = i % 4 == 3 ? G_MAXUINT8 : probe->mask[i / 4];

    g_autoptr(GdkTexture) texture = kl_ui_texture_new(probe->mask_size, bytes);

    gtk_image_set_from_paintable(self->picture, GDK_PAINTABLE(texture));
}

static void drop_panels_after(KlMixPanel *self, GtkWidget *last)
{
    for (GtkWidget *spare = NULL; (spare = kl_ui_child_after(GTK_WIDGET(self->masks), last));) {
        if (kl_ui_has_focus_within(spare))
            gtk_widget_grab_focus(GTK_WIDGET(self->add));
        kl_mask_panel_retire(KL_MASK_PANEL(spare));
        gtk_box_remove(self->masks, spare);
    }
}

/* Panels are kept as far as their filters are. Of new ones, only the last starts open. */
static void show_masks(KlMixPanel *self, const KlStep *step)
{
    GtkWidget *panel = NULL;
    gboolean has_new = FALSE;

    for (guint i = 0; i < kl_step_count_masks(step); i++) {
        const KlFilter *filter = kl_recipe_step(step->masks, i)->filter;
        GtkWidget *next = kl_ui_child_after(GTK_WIDGET(self->masks), panel);

        if (!next || kl_mask_panel_get_filter(KL_MASK_PANEL(next)) != filter) {
            drop_panels_after(self, panel);
            next = GTK_WIDGET(kl_mask_panel_new(self->models, filter));
            gtk_box_append(self->masks, next);
            has_new = TRUE;
        }
        panel = next;
        kl_mask_panel_show(KL_MASK_PANEL(panel), self->index, i);
    }
    drop_panels_after(self, panel);
    for (GtkWidget *each = NULL;
         has_new && (each = kl_ui_child_after(GTK_WIDGET(self->masks), each));)
        kl_mask_panel_set_open(KL_MASK_PANEL(each), each == panel);
}

void kl_mix_panel_show(KlMixPanel *self, guint index)
{
    GtkWidget *widget = GTK_WIDGET(self);
    gboolean has_moved = index != self->index;

    self->index = index;

    KlStep step = current_step(self);
    guint count = kl_step_count_masks(&step);
    guint copied = kl_document_count_copied_masks(self->models->document);

    show_summary(self, &step);
    kl_param_row_set_value(self->opacity, (KlValue){ { step.opacity } });
    gtk_drop_down_set_selected(self->blend, step.blend);
    gtk_widget_set_visible(GTK_WIDGET(self->tint), count > 0);
    show_masks(self, &step);
    show_tint(self);
    if (has_moved || count == 0 || gtk_image_get_storage_type(self->picture) == GTK_IMAGE_EMPTY)
        show_picture(self);
    gtk_widget_action_set_enabled(widget, "masks.add", count < KL_MAX_MASKS);
    gtk_widget_action_set_enabled(widget, "masks.copy", count > 0);
    gtk_widget_action_set_enabled(widget, "masks.paste",
                                  copied > 0 && count + copied <= KL_MAX_MASKS);
}

void kl_mix_panel_retire(KlMixPanel *self)
{
    g_signal_handlers_disconnect_by_data(self->blend, self);
    g_signal_handlers_disconnect_by_data(self->opacity, self);
    for (GtkWidget *panel = NULL; (panel = kl_ui_child_after(GTK_WIDGET(self->masks), panel));)
        kl_mask_panel_retire(KL_MASK_PANEL(panel));
}

KlMixPanel *kl_mix_panel_new(const KlModels *models)
{
    KlMixPanel *self = g_object_new(KL_TYPE_MIX_PANEL, NULL);

    self->models = models;
    kl_follow(self->opacity, "edited", on_opacity_edited, self);
    kl_follow(self->blend, "notify::selected", on_blend_chosen, self);
    kl_follow(models->tool, "changed", on_tool_changed, self);
    kl_follow(models->probes, "changed", show_picture, self);
    return self;
}

static void kl_mix_panel_class_init(KlMixPanelClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    gtk_widget_class_set_template_from_resource(widget_class, KL_UI_RESOURCE("stack/mix-panel.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlMixPanel, expander);
    gtk_widget_class_bind_template_child(widget_class, KlMixPanel, summary);
    gtk_widget_class_bind_template_child(widget_class, KlMixPanel, controls);
    gtk_widget_class_bind_template_child(widget_class, KlMixPanel, blend);
    gtk_widget_class_bind_template_child(widget_class, KlMixPanel, tint);
    gtk_widget_class_bind_template_child(widget_class, KlMixPanel, picture);
    gtk_widget_class_bind_template_child(widget_class, KlMixPanel, add);
    gtk_widget_class_bind_template_child(widget_class, KlMixPanel, masks);
    gtk_widget_class_bind_template_callback(widget_class, on_tint_clicked);
    gtk_widget_class_install_action(widget_class, "masks.add", "u", on_action);
    gtk_widget_class_install_action(widget_class, "masks.copy", NULL, on_action);
    gtk_widget_class_install_action(widget_class, "masks.paste", NULL, on_action);
}

static void kl_mix_panel_init(KlMixPanel *self)
{
    g_autoptr(GtkStringList) modes = gtk_string_list_new(NULL);

    gtk_widget_init_template(GTK_WIDGET(self));
    kl_ui_label_cut_to_fit(self->summary);
    kl_ui_set_accessible_name(GTK_WIDGET(self->expander), _("Opacity, Blend and Mask"));
    self->opacity = kl_param_row_new(&kl_param_opacity, TRUE);
    gtk_box_prepend(self->controls, GTK_WIDGET(self->opacity));
    for (int i = 0; i < KL_N_BLEND_MODES; i++)
        gtk_string_list_append(modes, _(kl_param_blend.choices[i].label));
    kl_ui_set_accessible_name(GTK_WIDGET(self->blend), _(kl_param_blend.label));
    kl_ui_drop_down_cut_to_fit(self->blend);
    gtk_drop_down_set_model(self->blend, G_LIST_MODEL(modes));
    kl_mask_menu_attach(self->add);
}
