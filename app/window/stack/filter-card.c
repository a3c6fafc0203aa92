#include "window/stack/filter-card.h"

#include "window/params/param-row.h"
#include "window/stack/argument-panel.h"
#include "window/stack/curve-panel.h"
#include "window/stack/found-note.h"
#include "window/stack/mix-panel.h"
#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlFilterCard {
    GtkBox parent;
    GtkWidget *arrow, *handle, *edit;
    GtkLabel *title;
    GtkSwitch *enabled;
    GtkBox *settings, *params;
    KlParamRow *rows[KL_MAX_PARAMS]; /* the children of @params; NULL for a curve */
    KlCurvePanel *curves;            /* or NULL */
    KlFoundNote *note;
    GtkToggleButton *tool;
    KlArgumentPanel *arguments; /* or NULL */
    KlMixPanel *mix;

    const KlModels *models;
    KlDocument *document; /* NULL once it is retired */
    const KlFilter *filter;
    guint index;
};

G_DEFINE_FINAL_TYPE(KlFilterCard, kl_filter_card, GTK_TYPE_BOX)

static KlStep current_step(KlFilterCard *self)
{
    return *kl_recipe_step(kl_document_recipe(self->document), self->index);
}

/* It keeps its masks. The caller must release it. */
static KlStep reset_step(KlFilterCard *self)
{
    KlStep step = kl_document_new_step(self->document, self->index, self->filter);

    step.enabled = current_step(self).enabled;
    step.masks = current_step(self).masks ? g_array_ref(current_step(self).masks) : NULL;
    return step;
}

const KlFilter *kl_filter_card_get_filter(KlFilterCard *self)
{
    return self->filter;
}

static void on_edited(KlFilterCard *self, KlParamRow *row)
{
    if (!self->document)
        return;

    KlStep step = current_step(self);

    for (int i = 0; i < self->filter->n_params; i++) {
        if (row == self->rows[i])
            kl_step_give(&step, i, kl_param_row_get_value(row));
    }
    kl_document_set_step(self->document, self->index, &step, kl_param_row_get_gesture(row));
}

/* ---- Collapsing ---- */

static gboolean is_open(KlFilterCard *self)
{
    return gtk_widget_get_visible(GTK_WIDGET(self->settings));
}

static void show_arrow(KlFilterCard *self)
{
    const char *title = gtk_label_get_text(self->title);
    g_autofree char *name = is_open(self) ? g_strdup_printf(_("Collapse %s"), title)
                                          : g_strdup_printf(_("Expand %s"), title);

    gtk_button_set_icon_name(GTK_BUTTON(self->arrow),
                             is_open(self) ? "pan-down-symbolic" : "pan-end-symbolic");
    gtk_widget_set_tooltip_text(self->arrow, name);
    kl_ui_set_accessible_name(self->arrow, name);
    gtk_accessible_update_state(GTK_ACCESSIBLE(self->arrow), GTK_ACCESSIBLE_STATE_EXPANDED,
                                is_open(self), -1);
}

void kl_filter_card_set_open(KlFilterCard *self, gboolean open)
{
    if (!open && kl_ui_has_focus_within(GTK_WIDGET(self->settings)))
        gtk_widget_grab_focus(self->arrow);
    gtk_widget_set_visible(GTK_WIDGET(self->settings), open);
    kl_canvas_tool_set_collapsed(self->models->tool, self->index, !open);
    show_arrow(self);
}

static void toggle_open(KlFilterCard *self)
{
    kl_filter_card_set_open(self, !is_open(self));
}

/* ---- Tools ---- */

static gboolean is_using(KlFilterCard *self, KlTool kind, int param)
{
    return kl_canvas_tool_is(self->models->tool, (KlToolUse){ kind, self->index, param });
}

static void show_tools(KlFilterCard *self)
{
    gtk_toggle_button_set_active(self->tool, is_using(self, self->filter->tool, 0));
    for (int i = 0; i < self->filter->n_params; i++) {
        if (self->filter->params[i].type == KL_PARAM_COLOR)
            kl_param_row_set_picking(self->rows[i], is_using(self, KL_TOOL_EYEDROPPER, i));
    }
}

static void toggle_tool(KlFilterCard *self, KlTool kind, int param)
{
    kl_canvas_tool_toggle(self->models->tool, (KlToolUse){ kind, self->index, param });
}

static void on_tool_clicked(KlFilterCard *self)
{
    toggle_tool(self, self->filter->tool, 0);
}

static void on_pick(KlFilterCard *self, KlParamRow *row)
{
    for (int i = 0; i < self->filter->n_params; i++) {
        if (row == self->rows[i])
            toggle_tool(self, KL_TOOL_EYEDROPPER, i);
    }
}

/* ---- Following the document ---- */

/* Puts a row for parameter @index after @previous: one of those that follow, if one suits. */
static KlParamRow *place_row(KlFilterCard *self, int index, GtkWidget *previous)
{
    GtkWidget *row = kl_ui_child_after(GTK_WIDGET(self->params), previous);

    while (row && !kl_param_row_suits(KL_PARAM_ROW(row), self->filter, index))
        row = gtk_widget_get_next_sibling(row);
    if (row) {
        gtk_box_reorder_child_after(self->params, row, previous);
    } else {
        row = GTK_WIDGET(kl_param_row_new_for_filter(self->filter, index));
        g_signal_connect_swapped(row, "edited", G_CALLBACK(on_edited), self);
        g_signal_connect_swapped(row, "pick", G_CALLBACK(on_pick), self);
        gtk_box_insert_child_after(self->params, row, previous);
    }
    return KL_PARAM_ROW(row);
}

static void show_heading(KlFilterCard *self)
{
    const KlFilter *filter = self->filter;
    const char *title = kl_ui_filter_text(filter, filter->title);
    const char *summary = kl_ui_filter_text(filter, filter->summary);
    gboolean in_file = kl_filter_is_users(filter) && !filter->source->packaged;
    const char *edit = in_file ? _("Edit") : _("Edit a Copy");

    kl_ui_label_printf(self->title, "%s", title);
    gtk_widget_set_tooltip_text(self->handle, *summary ? summary : NULL);
    kl_ui_set_accessible_name(GTK_WIDGET(self->enabled), title);
    gtk_widget_set_visible(self->edit, kl_filter_has_code(filter));
    gtk_widget_set_tooltip_text(self->edit, edit);
    kl_ui_set_accessible_name(self->edit, edit);
    show_arrow(self);
}

static void set_filter(KlFilterCard *self, const KlFilter *filter)
{
    GtkWidget *previous = NULL;

    g_clear_pointer(&self->filter, kl_filter_unref);
    self->filter = kl_filter_ref(filter);
    show_heading(self);
    gtk_widget_set_visible(GTK_WIDGET(self->tool), filter->tool != KL_TOOL_NONE);
    gtk_button_set_label(GTK_BUTTON(self->tool), filter->tool == KL_TOOL_FRAME
                                                     ? _("Adjust the Frame")
                                                     : _("Draw Along the Horizon"));
    /* Only a built-in filter has curves, and its card is never given another. */
    if (kl_filter_takes(filter, KL_PARAM_CURVE)) {
        self->curves = kl_curve_panel_new(self->models, filter);
        gtk_box_prepend(self->settings, GTK_WIDGET(self->curves));
    }
    for (int i = 0; i < filter->n_params && !self->curves; i++) {
        self->rows[i] = place_row(self, i, previous);
        previous = GTK_WIDGET(self->rows[i]);
    }
    for (GtkWidget *spare = NULL;
         (spare = kl_ui_child_after(GTK_WIDGET(self->params), previous));) {
        g_signal_handlers_disconnect_by_data(spare, self);
        gtk_box_remove(self->params, spare);
    }
}

static void show_values(KlFilterCard *self, const KlStep *step)
{
    const KlFilter *filter = self->filter;
    KlSize input_size = kl_document_input_size(self->document, self->index);

    if (self->curves)
        kl_curve_panel_show(self->curves, self->index);
    for (int i = 0; i < filter->n_params && !self->curves; i++) {
        kl_param_row_set_input_size(self->rows[i], input_size);
        kl_param_row_set_value(self->rows[i], step->values[i]);
        gtk_widget_set_sensitive(GTK_WIDGET(self->rows[i]),
                                 !filter->ignores || !filter->ignores(step->values, i));
        gtk_widget_set_visible(
            GTK_WIDGET(self->rows[i]),
            (step->masks || !filter->params[i].needs_mask) &&
                (!kl_step_hides(step, i) || kl_ui_has_focus_within(GTK_WIDGET(self->rows[i]))));
    }
    kl_found_note_show(self->note, step);
    show_tools(self);
}

static void show_arguments(KlFilterCard *self, const KlStep *step)
{
    if (!self->arguments && kl_filter_is_native(step->filter)) {
        self->arguments = kl_argument_panel_new(self->models->workbench);
        gtk_box_insert_child_after(self->settings, GTK_WIDGET(self->arguments),
                                   GTK_WIDGET(self->params));
    }
    if (self->arguments)
        kl_argument_panel_show(self->arguments, step);
}

void kl_filter_card_show(KlFilterCard *self, guint index)
{
    GtkWidget *widget = GTK_WIDGET(self);

    self->index = index;

    KlStep step = current_step(self);

    if (step.filter != self->filter)
        set_filter(self, step.filter);

    g_auto(KlStep) reset = reset_step(self);

    show_values(self, &step);
    show_arguments(self, &step);
    kl_canvas_tool_set_collapsed(self->models->tool, index, !is_open(self));
    gtk_actionable_set_action_target(GTK_ACTIONABLE(self->edit), "u", index);
    /* An image of another size cannot be faded into the one before. */
    gtk_widget_set_visible(GTK_WIDGET(self->mix),
                           !kl_step_reshapes(&step) || kl_step_is_mixed(&step));
    kl_mix_panel_show(self->mix, index);
    gtk_switch_set_active(self->enabled, step.enabled);
    /* A field that is disabled with the focus in it never learns that it has lost it. */
    if (!step.enabled && kl_ui_has_focus_within(GTK_WIDGET(self->settings)))
        gtk_widget_grab_focus(GTK_WIDGET(self->enabled));
    gtk_widget_set_sensitive(GTK_WIDGET(self->settings), step.enabled);
    gtk_widget_action_set_enabled(widget, "card.move-up", index > 0);
    gtk_widget_action_set_enabled(widget, "card.move-down",
                                  index + 1 < kl_document_recipe(self->document)->len);
    gtk_widget_action_set_enabled(widget, "card.reset", !kl_step_equal(&step, &reset));
}

void kl_filter_card_retire(KlFilterCard *self)
{
    self->document = NULL;
    kl_mix_panel_retire(self->mix);
}

static void on_switched(KlFilterCard *self)
{
    KlStep step = current_step(self);

    step.enabled = gtk_switch_get_active(self->enabled);
    kl_document_set_step(self->document, self->index, &step, 0);
}

static void move(KlFilterCard *self, guint to)
{
    GtkWidget *neighbor = to < self->index ? gtk_widget_get_prev_sibling(GTK_WIDGET(self))
                                           : gtk_widget_get_next_sibling(GTK_WIDGET(self));

    kl_document_move(self->document, self->index, to);
    /* Two cards of one filter swap their values and stay where they are. */
    if (self->index != to)
        gtk_widget_grab_focus(GTK_WIDGET(KL_FILTER_CARD(neighbor)->enabled));
}

static void on_action(GtkWidget *widget, const char *action, GVariant *parameter)
{
    g_autoptr(KlFilterCard) self = g_object_ref(KL_FILTER_CARD(widget)); /* it may be removed */
    g_auto(KlStep) reset = reset_step(self);

    if (g_str_equal(action, "card.move-up"))
        move(self, self->index - 1);
    else if (g_str_equal(action, "card.move-down"))
        move(self, self->index + 1);
    else if (g_str_equal(action, "card.reset"))
        kl_document_set_step(self->document, self->index, &reset, 0);
    else
        kl_document_remove(self->document, self->index);
}

static GdkContentProvider *on_drag_prepare(KlFilterCard *self, double x, double y,
                                           GtkDragSource *source)
{
    g_autoptr(GdkPaintable) live = gtk_widget_paintable_new(GTK_WIDGET(self));
    g_autoptr(GdkPaintable) picture = gdk_paintable_get_current_image(live);

    gtk_drag_source_set_icon(source, picture, (int)x, (int)y);
    return gdk_content_provider_new_typed(KL_TYPE_FILTER_CARD, self);
}

static gboolean on_drop(KlFilterCard *self, const GValue *value)
{
    KlFilterCard *dragged = g_value_get_object(value);

    if (!dragged->document)
        return FALSE;
    kl_document_move(self->document, dragged->index, self->index);
    return TRUE;
}

KlFilterCard *kl_filter_card_new(const KlModels *models)
{
    KlFilterCard *self = g_object_new(KL_TYPE_FILTER_CARD, NULL);

    self->models = models;
    self->document = models->document;
    self->mix = kl_mix_panel_new(models);
    gtk_box_append(self->settings, GTK_WIDGET(self->mix));
    kl_follow(models->tool, "changed", show_tools, self);
    return self;
}

static void kl_filter_card_finalize(GObject *object)
{
    g_clear_pointer(&KL_FILTER_CARD(object)->filter, kl_filter_unref);
    G_OBJECT_CLASS(kl_filter_card_parent_class)->finalize(object);
}

static void kl_filter_card_class_init(KlFilterCardClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = kl_filter_card_finalize;
    g_type_ensure(KL_TYPE_FOUND_NOTE);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("stack/filter-card.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlFilterCard, handle);
    gtk_widget_class_bind_template_child(widget_class, KlFilterCard, arrow);
    gtk_widget_class_bind_template_child(widget_class, KlFilterCard, title);
    gtk_widget_class_bind_template_child(widget_class, KlFilterCard, enabled);
    gtk_widget_class_bind_template_child(widget_class, KlFilterCard, settings);
    gtk_widget_class_bind_template_child(widget_class, KlFilterCard, params);
    gtk_widget_class_bind_template_child(widget_class, KlFilterCard, edit);
    gtk_widget_class_bind_template_child(widget_class, KlFilterCard, tool);
    gtk_widget_class_bind_template_child(widget_class, KlFilterCard, note);
    gtk_widget_class_bind_template_callback(widget_class, toggle_open);
    gtk_widget_class_bind_template_callback(widget_class, on_tool_clicked);
    gtk_widget_class_bind_template_callback(widget_class, on_drag_prepare);
    gtk_widget_class_bind_template_callback(widget_class, on_switched);
    gtk_widget_class_install_action(widget_class, "card.move-up", NULL, on_action);
    gtk_widget_class_install_action(widget_class, "card.move-down", NULL, on_action);
    gtk_widget_class_install_action(widget_class, "card.reset", NULL, on_action);
    gtk_widget_class_install_action(widget_class, "card.remove", NULL, on_action);
}

static void kl_filter_card_init(KlFilterCard *self)
{
    GtkDropTarget *target = gtk_drop_target_new(KL_TYPE_FILTER_CARD, GDK_ACTION_MOVE);

    gtk_widget_init_template(GTK_WIDGET(self));
    kl_ui_label_cut_to_fit(self->title);
    gtk_widget_set_cursor_from_name(self->handle, "grab");
    g_signal_connect_swapped(target, "drop", G_CALLBACK(on_drop), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(target));
}
