#include "window/editor/completer.h"

#include "window/editor/code-help.h"
#include "window/editor/code-place.h"

enum {
    LETTERS_BEFORE_OFFER = 2
};

/* ---- One row of the list ---- */

#define KL_TYPE_PROPOSAL (kl_proposal_get_type())
G_DECLARE_FINAL_TYPE(KlProposal, kl_proposal, KL, PROPOSAL, GObject)

struct _KlProposal {
    GObject parent;
    KlMeaning *meaning;
};

G_DEFINE_FINAL_TYPE_WITH_CODE(KlProposal, kl_proposal, G_TYPE_OBJECT,
                              G_IMPLEMENT_INTERFACE(GTK_SOURCE_TYPE_COMPLETION_PROPOSAL, NULL))

static void kl_proposal_finalize(GObject *object)
{
    kl_meaning_free(KL_PROPOSAL(object)->meaning);
    G_OBJECT_CLASS(kl_proposal_parent_class)->finalize(object);
}

static void kl_proposal_class_init(KlProposalClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_proposal_finalize;
}

static void kl_proposal_init(KlProposal *self)
{
}

/* ---- The list ---- */

struct _KlCompleter {
    GObject parent;
    int typed; /* characters of the word before the cursor, which a proposal replaces */
};

static void provider_init(GtkSourceCompletionProviderInterface *interface);

G_DEFINE_FINAL_TYPE_WITH_CODE(KlCompleter, kl_completer, G_TYPE_OBJECT,
                              G_IMPLEMENT_INTERFACE(GTK_SOURCE_TYPE_COMPLETION_PROVIDER,
                                                    provider_init))

static GtkTextBuffer *buffer_of(GtkSourceCompletionContext *context)
{
    return GTK_TEXT_BUFFER(gtk_source_completion_context_get_buffer(context));
}

/* Unasked, the list stays away from a word that is complete, where Enter must start a line. */
static gboolean is_worth_offering(const GPtrArray *meanings, const char *word, gboolean marked)
{
    for (guint i = 0; i < meanings->len; i++) {
        if (g_str_equal(((KlMeaning *)meanings->pdata[i])->name, word))
            return FALSE;
    }
    return marked || strlen(word) >= LETTERS_BEFORE_OFFER;
}

static void refilter(GtkSourceCompletionProvider *provider, GtkSourceCompletionContext *context,
                     GListModel *model)
{
    KlCompleter *self = KL_COMPLETER(provider);
    GtkTextIter cursor = kl_code_cursor(buffer_of(context));
    g_auto(KlCodePlace) place = kl_code_place_of(&cursor);
    int start = 0;
    g_autoptr(GPtrArray) meanings =
        kl_assist_complete(place.language, place.text, place.offset_bytes, &start);
    g_autofree char *word = g_strndup(place.text + start, place.offset_bytes - start);
    g_autoptr(GPtrArray) proposals = g_ptr_array_new_with_free_func(g_object_unref);
    gboolean offers = gtk_source_completion_context_get_activation(context) ==
                          GTK_SOURCE_COMPLETION_ACTIVATION_USER_REQUESTED ||
                      is_worth_offering(meanings, word, start > 0 && place.text[start - 1] == '@');

    self->typed = place.offset_bytes - start;
    while (offers && meanings->len > 0) {
        KlProposal *proposal = g_object_new(KL_TYPE_PROPOSAL, NULL);

        proposal->meaning = g_ptr_array_steal_index(meanings, 0);
        g_ptr_array_add(proposals, proposal);
    }
    g_list_store_splice(G_LIST_STORE(model), 0, g_list_model_get_n_items(model), proposals->pdata,
                        proposals->len);
}

static GListModel *populate(GtkSourceCompletionProvider *provider,
                            GtkSourceCompletionContext *context, GError **error)
{
    GListModel *model = G_LIST_MODEL(g_list_store_new(GTK_SOURCE_TYPE_COMPLETION_PROPOSAL));

    refilter(provider, context, model);
    return model;
}

static gboolean is_trigger(GtkSourceCompletionProvider *provider, const GtkTextIter *iter,
                           gunichar character)
{
    return character == '@';
}

static void display(GtkSourceCompletionProvider *provider, GtkSourceCompletionContext *context,
                    GtkSourceCompletionProposal *proposal, GtkSourceCompletionCell *cell)
{
    const KlMeaning *meaning = KL_PROPOSAL(proposal)->meaning;
    g_autofree char *comment = NULL;

    switch (gtk_source_completion_cell_get_column(cell)) {
    case GTK_SOURCE_COMPLETION_COLUMN_TYPED_TEXT:
        gtk_source_completion_cell_set_text(cell, meaning->name);
        break;
    case GTK_SOURCE_COMPLETION_COLUMN_COMMENT:
        comment = kl_code_help_markup(meaning);
        gtk_source_completion_cell_set_markup(cell, comment);
        break;
    default:
        gtk_source_completion_cell_set_text(cell, NULL);
    }
}

static void activate(GtkSourceCompletionProvider *provider, GtkSourceCompletionContext *context,
                     GtkSourceCompletionProposal *proposal)
{
    GtkTextBuffer *buffer = buffer_of(context);
    GtkTextIter end = kl_code_cursor(buffer);
    GtkTextIter start = end;

    gtk_text_iter_backward_chars(&start, KL_COMPLETER(provider)->typed);
    gtk_text_buffer_begin_user_action(buffer);
    gtk_text_buffer_delete(buffer, &start, &end);
    gtk_text_buffer_insert(buffer, &start, KL_PROPOSAL(proposal)->meaning->name, -1);
    gtk_text_buffer_end_user_action(buffer);
}

static void provider_init(GtkSourceCompletionProviderInterface *interface)
{
    interface->populate = populate;
    interface->refilter = refilter;
    interface->is_trigger = is_trigger;
    interface->display = display;
    interface->activate = activate;
}

static void kl_completer_class_init(KlCompleterClass *class)
{
}

static void kl_completer_init(KlCompleter *self)
{
}
