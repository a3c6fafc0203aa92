#include "window/actions/actions.h"

#include "window/actions/peek.h"
#include "window/export/show-folder.h"
#include "window/help/help.h"
#include "window/model/settings.h"
#include "window/open/recent-list.h"
#include "window/open/transfer.h"
#include "window/stack/look-dialogs.h"
#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlActions {
    GObject parent;
    GtkWindow *window;
    const KlModels *models;
    KlActionTargets on;
    GActionMap *map;  /* the window's */
    GAction *waiting; /* for a model's settings, or NULL */
    guint waiting_revision;
};

G_DEFINE_FINAL_TYPE(KlActions, kl_actions, G_TYPE_OBJECT)

static gboolean shows_digits(KlActions *self)
{
    return kl_digits_page_is_shown(self->on.digits);
}

static gboolean shows_editor(KlActions *self)
{
    return !shows_digits(self) && kl_workbench_get_edited(self->models->workbench);
}

static gboolean edits_mfg(KlActions *self)
{
    KlEditSession *edited = kl_workbench_get_edited(self->models->workbench);

    return shows_editor(self) && kl_edit_session_state(edited)->source->language == KL_LANGUAGE_MFG;
}

static KlDigitCanvas *canvas_of(KlActions *self)
{
    return kl_digits_page_get_canvas(self->on.digits);
}

static void enable(KlActions *self, const char *name, gboolean enabled)
{
    g_simple_action_set_enabled(G_SIMPLE_ACTION(g_action_map_lookup_action(self->map, name)),
                                enabled);
}

static void update(KlActions *self)
{
    static const char *const of_filters[] = { "open-recipe", "add-filter", "zoom-in",
                                              "zoom-out",    "zoom-fit",   "zoom-actual",
                                              "split",       "show-mask",  "show-clipping" };
    static const char *const of_editor[] = { "save-filter",  "save-filter-as", "go-to-problem",
                                             "find",         "replace",        "find-next",
                                             "find-previous" };
    KlDocument *document = self->models->document;
    KlDigitCanvas *canvas = canvas_of(self);
    gboolean digits = shows_digits(self);
    gboolean exporting = kl_exports_is_running(self->models->exports);
    gboolean has_image = kl_photo_state(self->models->photo)->shape.rect.width > 0;
    gboolean has_album = !digits && kl_album_count(self->models->album) > 0;

    for (guint i = 0; i < G_N_ELEMENTS(of_filters); i++)
        enable(self, of_filters[i], !digits);
    for (guint i = 0; i < G_N_ELEMENTS(of_editor); i++)
        enable(self, of_editor[i], shows_editor(self));
    enable(self, "undo",
           digits ? kl_digit_canvas_can_step(canvas, -1) : kl_document_can_undo(document));
    enable(self, "redo",
           digits ? kl_digit_canvas_can_step(canvas, 1) : kl_document_can_redo(document));
    enable(self, "clear", digits && !kl_digit_canvas_is_empty(canvas));
    enable(self, "save-recipe", !digits);
    enable(self, "copy-command", !digits);
    enable(self, "export", !digits && has_image && !exporting);
    enable(self, "copy-result", !digits && has_image && !exporting);
    enable(self, "save-look", !digits && kl_document_recipe(document)->len > 0);
    enable(self, "cancel-export", exporting);
    enable(self, "export-several", has_album && has_image && !exporting);
    enable(self, "convert-to-opencl", edits_mfg(self));
    enable(self, "give-filters", has_album);
    enable(self, "select-all", has_album);
    enable(self, "previous-photo", has_album && kl_album_can_step(self->models->album, -1));
    enable(self, "next-photo", has_album && kl_album_can_step(self->models->album, 1));
}

/* ---- Those that no one part can do alone ---- */

static void undo(KlActions *self)
{
    if (shows_digits(self))
        kl_digit_canvas_step(canvas_of(self), -1);
    else
        kl_document_undo(self->models->document);
}

static void redo(KlActions *self)
{
    if (shows_digits(self))
        kl_digit_canvas_step(canvas_of(self), 1);
    else
        kl_document_redo(self->models->document);
}

static void export_several(KlActions *self)
{
    g_autoptr(GPtrArray) photos = kl_filmstrip_list_chosen(self->on.strip);

    kl_batch_flow_export(self->on.batch, photos);
}

static void export_selected(KlActions *self)
{
    if (kl_filmstrip_has_several_selected(self->on.strip))
        export_several(self);
    else
        kl_export_flow_export(self->on.exporting);
}

static void save_look(KlActions *self)
{
    if (!kl_filter_saver_ask_about_files(self->on.saver, "win.save-look", FALSE))
        kl_look_ask_to_save(self->window, kl_document_recipe(self->models->document));
}

static void previous_photo(KlAlbum *album)
{
    kl_album_step(album, -1);
}

static void next_photo(KlAlbum *album)
{
    kl_album_step(album, 1);
}

static void show_filters(AdwViewStack *pages)
{
    adw_view_stack_set_visible_child_name(pages, "filters");
}

static void show_digits(AdwViewStack *pages)
{
    adw_view_stack_set_visible_child_name(pages, "digits");
}

static void add_filter(KlActions *self)
{
    gtk_widget_show(self->on.sidebar);
    kl_stack_panel_open_selector(self->on.stack);
}

static void on_clipping_switched(KlImageView *view, GParamSpec *spec, GAction *action)
{
    g_autoptr(GVariant) state = g_action_get_state(action);

    kl_image_view_set_marks_clipping(view, g_variant_get_boolean(state));
}

static void zoom_in(KlImageView *view)
{
    kl_image_view_step_zoom(view, 1);
}

static void zoom_out(KlImageView *view)
{
    kl_image_view_step_zoom(view, -1);
}

static void zoom_fit(KlImageView *view)
{
    kl_image_view_set_zoom(view, KL_ZOOM_FIT);
}

static void zoom_actual(KlImageView *view)
{
    kl_image_view_set_zoom(view, 1);
}

static void toggle_comparison(KlActions *self)
{
    kl_status_panel_toggle(shows_digits(self) ? kl_digits_page_get_status(self->on.digits)
                                              : self->on.status);
}

static void open_address(KlActions *self, GVariant *uri)
{
    gtk_popover_popdown(self->on.recent_menu);
    kl_opener_open_address(self->on.opener, uri);
}

static void clear_recent(KlActions *self)
{
    gtk_popover_popdown(self->on.recent_menu);
    kl_recent_clear();
}

static void show_about(KlActions *self)
{
    kl_help_show_about(self->window, kl_preview_backend(kl_photo_preview(self->models->photo)));
}

static void find(KlEditorPane *editor)
{
    kl_find_bar_find(kl_editor_pane_prepare_search(editor));
}

static void replace(KlEditorPane *editor)
{
    kl_find_bar_replace(kl_editor_pane_prepare_search(editor));
}

static void find_next(KlEditorPane *editor)
{
    kl_find_bar_step(kl_editor_pane_prepare_search(editor), 1);
}

static void find_previous(KlEditorPane *editor)
{
    kl_find_bar_step(kl_editor_pane_prepare_search(editor), -1);
}

static void close_innermost(KlActions *self)
{
    if (shows_editor(self))
        kl_editor_flow_close(self->on.editing);
    else
        gtk_window_close(self->window);
}

/* ---- What leaves the window waits until a model's settings are found ---- */

static gboolean gives_recipe(const char *name)
{
    static const char *const names[] = { "save-recipe",  "save-look",
                                         "export",       "copy-result",
                                         "copy-command", "export-several",
                                         "give-filters", NULL };

    return g_strv_contains(names, name);
}

static void hold_until_settled(KlActions *self, GVariant *target, GAction *action)
{
    if (kl_recipe_is_settled(kl_document_recipe(self->models->document)))
        return;
    g_signal_stop_emission_by_name(action, "activate");
    self->waiting = action;
    self->waiting_revision = kl_document_revision(self->models->document);
    kl_ui_tell(self->window, _("Waiting for the model’s settings"));
}

static void forget_waiting(KlActions *self)
{
    self->waiting = NULL;
}

/* After an edit, the stack is no longer the one that was meant. */
static void release_waiting(KlActions *self)
{
    KlDocument *document = self->models->document;

    if (self->waiting_revision != kl_document_revision(document))
        forget_waiting(self);
    if (self->waiting && kl_recipe_is_settled(kl_document_recipe(document)))
        g_action_activate(g_steal_pointer(&self->waiting), NULL);
}

/* ---- Names and keys ---- */

/* When a key is the window's. */
typedef enum {
    ALWAYS,
    AFTER_FIELDS, /* a text field gets it first */
    INSIDE_EDITOR,
    OUTSIDE_EDITOR,
} Reach;

typedef struct {
    const char *name;
    void *run; /* is called with @object, and with the target if there is a @target_type.
                * NULL for one of add_switches() */
    void *object;
    const char *keys;
    Reach reach;
    const char *target_type;
} Action;

static gboolean on_key_inside_editor(GtkWidget *window, GVariant *arguments, void *named)
{
    return kl_ui_focus_is_in(window, KL_TYPE_EDITOR_PANE) &&
           gtk_shortcut_action_activate(named, 0, window, NULL);
}

static gboolean on_key_outside_editor(GtkWidget *window, GVariant *arguments, void *named)
{
    return !kl_ui_focus_is_in(window, KL_TYPE_EDITOR_PANE) &&
           gtk_shortcut_action_activate(named, 0, window, NULL);
}

static GtkShortcut *shortcut_for(const Action *action)
{
    g_autofree char *name = g_strconcat("win.", action->name, NULL);
    GtkShortcutAction *run = gtk_named_action_new(name);

    if (action->reach == INSIDE_EDITOR)
        run = gtk_callback_action_new(on_key_inside_editor, run, g_object_unref);
    else if (action->reach == OUTSIDE_EDITOR)
        run = gtk_callback_action_new(on_key_outside_editor, run, g_object_unref);
    return gtk_shortcut_new(gtk_shortcut_trigger_parse_string(action->keys), run);
}

static GtkShortcut *new_filter_shortcut(const char *keys, const char *kind)
{
    return gtk_shortcut_new_with_arguments(gtk_shortcut_trigger_parse_string(keys),
                                           gtk_named_action_new("win.new-filter"), "s", kind);
}

static GtkShortcutController *add_controller(KlActions *self, GtkPropagationPhase phase)
{
    GtkEventController *controller = gtk_shortcut_controller_new();

    gtk_event_controller_set_propagation_phase(controller, phase);
    gtk_widget_add_controller(GTK_WIDGET(self->window), controller);
    return GTK_SHORTCUT_CONTROLLER(controller);
}

static void install(KlActions *self, const Action *actions, guint count)
{
    GtkShortcutController *first = add_controller(self, GTK_PHASE_CAPTURE);
    GtkShortcutController *last = add_controller(self, GTK_PHASE_BUBBLE);

    for (const Action *action = actions; action < actions + count; action++) {
        g_autoptr(GSimpleAction) simple = g_simple_action_new(
            action->name, action->target_type ? G_VARIANT_TYPE(action->target_type) : NULL);

        if (gives_recipe(action->name))
            kl_follow(simple, "activate", hold_until_settled, self);
        if (action->run) {
            kl_follow(simple, "activate", action->run, action->object);
            g_action_map_add_action(self->map, G_ACTION(simple));
        }
        if (action->keys)
            gtk_shortcut_controller_add_shortcut(action->reach == AFTER_FIELDS ? last : first,
                                                 shortcut_for(action));
    }
    gtk_shortcut_controller_add_shortcut(first, new_filter_shortcut("<Control>n", "mfg"));
    gtk_shortcut_controller_add_shortcut(first, new_filter_shortcut("<Control><Shift>n", "opencl"));
}

/* The actions that are on or off. */
static void add_switches(KlActions *self, KlImageView *view)
{
    g_autoptr(GAction) histogram = g_settings_create_action(kl_settings(), "show-histogram");
    g_autoptr(GObject) sidebar =
        G_OBJECT(g_property_action_new("show-sidebar", self->on.sidebar, "visible"));
    g_autoptr(GSimpleAction) clipping =
        g_simple_action_new_stateful("show-clipping", NULL, g_variant_new_boolean(FALSE));

    kl_follow(clipping, "notify::state", on_clipping_switched, view);
    g_action_map_add_action(self->map, histogram);
    g_action_map_add_action(self->map, G_ACTION(sidebar));
    g_action_map_add_action(self->map, G_ACTION(clipping));
}

static void install_all(KlActions *self, const KlActionTargets *on)
{
    KlImageView *view = kl_picture_area_get_view(on->picture);
    KlImageOpener *images = kl_opener_get_images(on->opener);
    KlAlbum *album = self->models->album;
    const Action actions[] = {
        { "open", kl_opener_choose_image, on->opener, "<Control>o" },
        { "open-folder", kl_image_opener_choose_folder, images, "<Control><Shift>f" },
        { "open-pasted", kl_image_opener_open_pasted, images },
        { "open-address", open_address, self, .target_type = "s" },
        { "clear-recent", clear_recent, self },
        { "open-recipe", kl_opener_choose_recipe, on->opener, "<Control><Shift>o" },
        { "open-filter", kl_opener_choose_filter, on->opener, "<Control><Alt>o" },
        { "open-model", kl_opener_choose_model, on->opener },
        { "paste", kl_transfer_paste, on->opener, "<Control>v", AFTER_FIELDS },
        { "save-recipe", kl_export_flow_save_recipe, on->exporting, "<Control>s", OUTSIDE_EDITOR },
        { "save-look", save_look, self, "<Control>l" },
        { "export", export_selected, self, "<Control>e" },
        { "copy-result", kl_export_flow_copy_result, on->exporting, "<Control>c", AFTER_FIELDS },
        { "copy-command", kl_export_flow_copy_command, on->exporting, "<Control><Shift>c" },
        { "export-several", export_several, self, "<Control><Shift>e" },
        { "show-folder", kl_export_show_folder, self->window, .target_type = "s" },
        { "previous-photo", previous_photo, album, "<Alt>Left|Page_Up", AFTER_FIELDS },
        { "next-photo", next_photo, album, "<Alt>Right|Page_Down", AFTER_FIELDS },
        { "select-all", kl_filmstrip_select_all, on->strip, "<Control>a", AFTER_FIELDS },
        { "give-filters", kl_giving_give_filters, on->giving, "<Control>g", OUTSIDE_EDITOR },
        { "forget-edits", kl_edits_flow_forget_all, on->edits },
        { "cancel-export", kl_exports_cancel, self->models->exports },
        { "undo", undo, self, "<Control>z", OUTSIDE_EDITOR },
        { "redo", redo, self, "<Control><Shift>z|<Control>y", OUTSIDE_EDITOR },
        { "add-filter", add_filter, self, "<Control>f", OUTSIDE_EDITOR },
        { "zoom-in", zoom_in, view, "<Control>plus|<Control>equal|<Control>KP_Add" },
        { "zoom-out", zoom_out, view, "<Control>minus|<Control>KP_Subtract" },
        { "zoom-fit", zoom_fit, view, "<Control>0" },
        { "zoom-actual", zoom_actual, view, "<Control>1" },
        { "split", kl_picture_area_toggle_split, on->picture, "<Control>b" },
        { "show-mask", kl_canvas_tool_toggle_any_tint, self->models->tool, "m", AFTER_FIELDS },
        { "show-clipping", .keys = "j", AFTER_FIELDS },
        { "show-histogram", .keys = "<Control>h", OUTSIDE_EDITOR },
        { "show-sidebar", .keys = "F7" },
        { "show-filters", show_filters, on->pages, "<Alt>1" },
        { "show-digits", show_digits, on->pages, "<Alt>2" },
        { "clear", kl_digit_canvas_clear, canvas_of(self), "Delete|BackSpace", AFTER_FIELDS },
        { "compare", toggle_comparison, self, "F9" },
        { "shortcuts", kl_help_show_shortcuts, self->window, "<Control>question" },
        { "about", show_about, self },
        { "new-filter", kl_editor_flow_new_filter, on->editing, .target_type = "s" },
        { "edit-filter", kl_editor_flow_edit_filter, on->editing, .target_type = "u" },
        { "edit-file", kl_editor_flow_edit_file, on->editing, .target_type = "ay" },
        { "edit-last-filter", kl_editor_flow_edit_last_filter, on->editing, "F4" },
        { "convert-to-opencl", kl_editor_flow_convert_to_opencl, on->editing },
        { "close-editor", kl_editor_flow_close, on->editing },
        { "save-filter", kl_filter_saver_save, on->saver, "<Control>s", INSIDE_EDITOR },
        { "save-filter-as", kl_filter_saver_save_as, on->saver, "<Control><Shift>s" },
        { "go-to-problem", kl_editor_pane_go_to_problem, on->editor, "F8" },
        { "find", find, on->editor, "<Control>f", INSIDE_EDITOR },
        { "replace", replace, on->editor, "<Control>h", INSIDE_EDITOR },
        { "find-next", find_next, on->editor, "<Control>g|F3", INSIDE_EDITOR },
        { "find-previous", find_previous, on->editor, "<Control><Shift>g|<Shift>F3",
          INSIDE_EDITOR },
        { "show-result", kl_editor_pane_show_result, on->editor },
        { "close", close_innermost, self, "<Control>w" },
        { "quit", gtk_window_close, self->window, "<Control>q" },
    };

    add_switches(self, view);
    install(self, actions, G_N_ELEMENTS(actions));
    kl_peek_listen(self->window, view);
}

KlActions *kl_actions_new(GtkWindow *window, const KlModels *models, const KlActionTargets *targets)
{
    KlActions *self = g_object_new(KL_TYPE_ACTIONS, NULL);
    /* The window's own map would be offered to other programs on the session bus. */
    g_autoptr(GSimpleActionGroup) group = g_simple_action_group_new();

    self->window = window;
    self->models = models;
    self->on = *targets;
    self->map = G_ACTION_MAP(group);
    install_all(self, targets);
    update(self);
    gtk_widget_insert_action_group(GTK_WIDGET(window), "win", G_ACTION_GROUP(group));
    kl_follow(models->document, "changed", update, self);
    kl_follow(models->document, "restarted", forget_waiting, self);
    g_signal_connect_object(models->document, "changed", G_CALLBACK(release_waiting), self,
                            G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    kl_follow(models->workbench, "notify::edited", update, self);
    kl_follow(models->photo, "opened", update, self);
    kl_follow(models->album, "notify::position", update, self);
    kl_follow(kl_album_slides(models->album), "items-changed", update, self);
    kl_follow(models->exports, "notify::running", update, self);
    kl_follow(targets->pages, "notify::visible-child", update, self);
    kl_follow(canvas_of(self), "changed", update, self);
    return self;
}

static void kl_actions_class_init(KlActionsClass *class)
{
}

static void kl_actions_init(KlActions *self)
{
}
