#include "window/strip/giving.h"

#include "base/error.h"
#include "engine/client/model-reader.h"
#include "recipe/look-steps.h"
#include "recipe/looks.h"
#include "window/editor/consent.h"
#include "window/ui.h"

#include <glib/gi18n.h>

/* One stack, given to some photos. */
typedef struct {
    GPtrArray *photos; /* of KlOriginal; once it has set out, those that are not open */
    gboolean is_look;
    gboolean includes_open, changed_open;
} Gift;

struct _KlGiving {
    GObject parent;
    GtkWindow *window;
    const KlModels *models;
    KlFilmstrip *strip;
    KlFilterSaver *saver;
    GSimpleAction *take_back;
    GCancellable *lifetime;

    Gift gift;          /* the last. Once it has arrived, it has only the photos that it changed */
    gboolean is_giving; /* it has not */
    KlRecipe *waiting;  /* its stack, until it sets out */
    guint revision;     /* of the document after it */
};

G_DEFINE_FINAL_TYPE(KlGiving, kl_giving, G_TYPE_OBJECT)

static char *say_given(const Gift *gift, guint count)
{
    return g_strdup_printf(
        gift->is_look
            ? ngettext("%u photo has the look now", "%u photos have the look now", count)
            : ngettext("%u photo has the filters now", "%u photos have the filters now", count),
        count);
}

static void on_given(KlStoredStack *stacks, guint count, void *data)
{
    KlGiving *self = data;
    Gift *gift = &self->gift;
    const GError *trouble = NULL;
    g_autoptr(GPtrArray) asked = gift->photos;
    guint reached = gift->includes_open;

    gift->photos = kl_original_list_of(NULL);
    for (guint i = 0; i < count; i++) {
        reached += !stacks[i].trouble;
        trouble = trouble ? trouble : stacks[i].trouble;
        if (stacks[i].recipe)
            g_ptr_array_add(gift->photos, kl_original_ref(asked->pdata[i]));
    }

    g_autofree char *text = say_given(gift, reached);

    self->is_giving = FALSE;
    kl_ui_set_busy(self->window, FALSE);
    if (trouble)
        kl_ui_show_message(self->window, text, trouble->message);
    else if (gift->photos->len > 0 || gift->changed_open)
        kl_ui_tell_with_button(self->window, text, NULL, _("_Undo"), "giving.take-back");
    else
        kl_ui_tell(self->window, text);
}

static void give_to_open(KlGiving *self, const KlRecipe *given)
{
    KlDocument *document = self->models->document;
    g_autoptr(KlRecipe) ours = kl_workbench_adopt(self->models->workbench, given);
    /* A crop that has only carried over is another photo's. */
    g_autoptr(KlRecipe) recipe =
        self->gift.is_look && !kl_keeper_is_provisional(self->models->keeper)
            ? kl_recipe_with_look(kl_document_recipe(document), ours)
            : g_array_ref(ours);

    self->gift.changed_open = !kl_recipe_equal(recipe, kl_document_recipe(document));
    if (self->gift.changed_open) {
        kl_document_set_recipe(document, recipe);
        kl_consent_ask_to_run(self->window, document);
    }
    kl_keeper_confirm(self->models->keeper);
}

/* A photo on its way has had its stack read, and is neither open nor closed. So it is waited for.
 */
static void give_when_ready(KlGiving *self)
{
    const KlModels *models = self->models;

    if (!self->waiting || kl_keeper_is_opening(models->keeper))
        return;

    g_autoptr(KlRecipe) recipe = g_steal_pointer(&self->waiting);
    g_autoptr(GPtrArray) chosen = self->gift.photos;
    GPtrArray *others = self->gift.photos = kl_original_list_of(NULL);

    for (guint i = 0; i < chosen->len; i++) {
        GFile *file = kl_original_file(chosen->pdata[i]);

        if (kl_keeper_is_open(models->keeper, file))
            continue;
        kl_keeper_set_exported(models->keeper, file, FALSE);
        g_ptr_array_add(others, kl_original_ref(chosen->pdata[i]));
    }
    self->gift.includes_open = others->len < chosen->len;
    if (self->gift.includes_open)
        give_to_open(self, recipe);
    self->revision = kl_document_revision(models->document);
    g_simple_action_set_enabled(self->take_back, TRUE);
    kl_archive_give(models->archive, others, recipe,
                    self->gift.is_look ? kl_recipe_with_look : NULL, on_given, self);
}

static void give(KlGiving *self, const KlRecipe *recipe, gboolean is_look)
{
    if (self->is_giving)
        return;
    g_ptr_array_unref(self->gift.photos);
    self->gift = (Gift){ kl_filmstrip_list_chosen(self->strip), is_look };
    self->waiting = kl_recipe_copy(recipe);
    self->is_giving = TRUE;
    g_simple_action_set_enabled(self->take_back, FALSE);
    kl_ui_set_busy(self->window, TRUE);
    give_when_ready(self);
}

void kl_giving_give_filters(KlGiving *self)
{
    if (!kl_filter_saver_ask_about_files(self->saver, "win.give-filters", FALSE))
        give(self, kl_document_recipe(self->models->document), FALSE);
}

/* ---- A look ---- */

/* It may name models, which are slow to read. */
static void read_look(GTask *task, void *unused, void *name, GCancellable *cancel)
{
    GError *error = NULL;
    g_autoptr(KlLook) look = kl_look_find(name, &error);
    KlRecipe *recipe = look ? kl_look_load(look, kl_model_reader_open, &error) : NULL;

    if (recipe)
        g_task_return_pointer(task, recipe, (GDestroyNotify)g_array_unref);
    else
        g_task_return_error(task, error);
}

static void on_look_read(GObject *unused, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) look = g_task_propagate_pointer(G_TASK(result), &error);

    if (look)
        give(data, look, TRUE);
    else if (!kl_error_is_cancelled(error))
        kl_ui_show_open_error(KL_GIVING(data)->window, g_task_get_task_data(G_TASK(result)), error);
}

static void give_look(KlGiving *self, GVariant *name)
{
    g_autoptr(GTask) task = g_task_new(NULL, self->lifetime, on_look_read, self);

    g_task_set_task_data(task, g_variant_dup_string(name, NULL), g_free);
    g_task_run_in_thread(task, read_look);
}

/* ---- Taking it back ---- */

/* From then on, each photo's own Undo does it. */
static void close_the_chance(KlGiving *self)
{
    g_simple_action_set_enabled(self->take_back, FALSE);
}

static void on_document_changed(KlGiving *self)
{
    if (kl_document_revision(self->models->document) != self->revision)
        close_the_chance(self);
}

static void take_back(KlGiving *self)
{
    close_the_chance(self);
    if (self->is_giving)
        return;
    kl_archive_take_back(self->models->archive, self->gift.photos);
    if (self->gift.changed_open)
        kl_document_undo(self->models->document);
}

/* ---- The object ---- */

KlGiving *kl_giving_new(GtkWindow *window, const KlModels *models, KlFilmstrip *strip,
                        KlFilterSaver *saver)
{
    KlGiving *self = g_object_new(KL_TYPE_GIVING, NULL);
    g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();
    g_autoptr(GSimpleAction) look = g_simple_action_new("look", G_VARIANT_TYPE_STRING);

    self->window = window;
    self->models = models;
    self->strip = strip;
    self->saver = saver;
    g_action_map_add_action(G_ACTION_MAP(actions), G_ACTION(look));
    g_action_map_add_action(G_ACTION_MAP(actions), G_ACTION(self->take_back));
    gtk_widget_insert_action_group(GTK_WIDGET(window), "giving", G_ACTION_GROUP(actions));
    kl_follow(look, "activate", give_look, self);
    kl_follow(self->take_back, "activate", take_back, self);
    kl_follow(models->document, "changed", on_document_changed, self);
    kl_follow(models->album, "wanted", close_the_chance, self);
    kl_follow(models->photo, "opened", close_the_chance, self);
    kl_follow(models->photo, "opened", give_when_ready, self);
    kl_follow(models->photo, "open-failed", give_when_ready, self);
    return self;
}

static void kl_giving_finalize(GObject *object)
{
    KlGiving *self = KL_GIVING(object);

    g_cancellable_cancel(self->lifetime);
    g_object_unref(self->lifetime);
    g_object_unref(self->take_back);
    g_clear_pointer(&self->waiting, g_array_unref);
    g_ptr_array_unref(self->gift.photos);
    G_OBJECT_CLASS(kl_giving_parent_class)->finalize(object);
}

static void kl_giving_class_init(KlGivingClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_giving_finalize;
}

static void kl_giving_init(KlGiving *self)
{
    self->take_back = g_simple_action_new("take-back", NULL);
    self->lifetime = g_cancellable_new();
    self->gift.photos = kl_original_list_of(NULL);
}
