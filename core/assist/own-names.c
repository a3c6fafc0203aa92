#include "assist/own-names.h"

#include "assist/glossary.h"

#include <string.h>

typedef struct {
    KlScanner scanner;
    GArray *names;
    GHashTable *types; /* of OpenCL, and their qualifiers */
    KlPiece last, before_last;
    int braces;
    int brackets; /* round and square, inside those */

    gboolean in_list;  /* MFG: of a let's names, or a block's. C: a declaration, up to its ";" */
    int list_brackets; /* where that began */
    int list_depth;
    gboolean in_kernel; /* from that word to its body */
} Reader;

static void define(Reader *self, KlPiece piece, int depth, gboolean is_set)
{
    KlOwnName name = { piece, depth, is_set };

    g_array_append_val(self->names, name);
}

/* Whether the names of a block follow its first bar, which else is an operator. */
static gboolean starts_block(KlScanner ahead)
{
    KlPiece piece = kl_scanner_next_code(&ahead);

    while (piece.kind == KL_PIECE_NAME || kl_piece_is(piece, ", :"))
        piece = kl_scanner_next_code(&ahead);
    return kl_piece_is(piece, "|") && kl_piece_is(kl_scanner_next_code(&ahead), "{");
}

static void read_mfg(Reader *self, KlPiece piece)
{
    if (kl_piece_is(piece, "[") && kl_piece_is(self->last, "let")) {
        self->in_list = TRUE;
        self->list_depth = self->braces;
    } else if (kl_piece_is(piece, "|") && !self->in_list && starts_block(self->scanner)) {
        self->in_list = TRUE;
        self->list_depth = self->braces + 1;
    } else if (piece.kind != KL_PIECE_NAME) {
        self->in_list &= kl_piece_is(piece, ", :");
    } else if (kl_piece_is(piece, "_ result_u8 result_u16")) {
        return;
    } else if (self->in_list && !kl_piece_is(self->last, ":")) {
        define(self, piece, self->list_depth, FALSE);
    } else if (kl_piece_is(self->last, "let def fn")) {
        define(self, piece, self->braces, FALSE);
    } else if (kl_piece_is(self->before_last, "@") && strncmp(self->last.start, "param_", 6) == 0) {
        define(self, piece, 0, TRUE);
    }
}

static GHashTable *list_types(void)
{
    const GArray *entries = kl_glossary_entries(KL_LANGUAGE_OPENCL);
    GHashTable *types = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < entries->len; i++) {
        const KlGlossaryEntry *entry = &g_array_index(entries, KlGlossaryEntry, i);

        if (entry->family->spot == KL_IN_TYPE)
            g_hash_table_add(types, (void *)entry->name);
    }
    return types;
}

static gboolean is_type(const Reader *self, KlPiece piece)
{
    g_autofree char *name =
        piece.kind == KL_PIECE_NAME ? g_strndup(piece.start, piece.end - piece.start) : NULL;

    return name && g_hash_table_contains(self->types, name);
}

/* In C, only a declaration has two names in a row, or a star after a type. */
static gboolean follows_type(const Reader *self)
{
    if (kl_piece_is(self->last, "*"))
        return is_type(self, self->before_last);
    return self->last.kind == KL_PIECE_NAME && !kl_piece_is(self->before_last, "#") &&
           !kl_piece_is(self->last, "return else case goto do");
}

static void read_opencl(Reader *self, KlPiece piece)
{
    gboolean goes_on = self->in_list && self->brackets == self->list_brackets &&
                       (kl_piece_is(self->last, ",") ||
                        (kl_piece_is(self->last, "*") && kl_piece_is(self->before_last, ",")));

    self->in_kernel =
        kl_piece_is(piece, "kernel __kernel") || (self->in_kernel && !kl_piece_is(piece, "{ ;"));
    self->in_list &= !kl_piece_is(piece, ";") && self->brackets >= self->list_brackets;
    if (piece.kind != KL_PIECE_NAME)
        return;
    if (kl_piece_is(self->last, "define") && kl_piece_is(self->before_last, "#")) {
        define(self, piece, 0, FALSE);
    } else if ((goes_on || follows_type(self)) && !is_type(self, piece) &&
               !kl_piece_is(piece, "if for while switch return kernel __kernel __attribute__")) {
        /* What is declared in brackets, of a function or a loop, is for the braces after them. */
        define(self, piece, self->braces + (self->brackets > 0), self->in_kernel);
        self->in_list = self->braces > 0 || self->brackets == 0;
        self->list_brackets = self->brackets;
    }
}

static void end_scope(Reader *self)
{
    guint count = self->names->len;

    while (count > 0 && g_array_index(self->names, KlOwnName, count - 1).depth > self->braces)
        count--;
    g_array_set_size(self->names, count);
}

GArray *kl_own_names_find(KlLanguage language, const char *text, const char *place)
{
    g_autoptr(GHashTable) types = language == KL_LANGUAGE_OPENCL ? list_types() : NULL;
    Reader self = { kl_scanner_of(language, text), g_array_new(FALSE, FALSE, sizeof(KlOwnName)),
                    types };

    for (KlPiece piece = kl_scanner_next_code(&self.scanner);
         piece.kind != KL_PIECE_END && (!place || piece.start < place);
         piece = kl_scanner_next_code(&self.scanner)) {
        self.brackets += kl_piece_is(piece, "( [") - (kl_piece_is(piece, ") ]") && self.brackets);
        if (kl_piece_is(piece, "{ }")) {
            self.braces = MAX(self.braces + (*piece.start == '{' ? 1 : -1), 0);
            self.brackets = 0;
            self.in_list = FALSE;
        }
        if (place && kl_piece_is(piece, "}"))
            end_scope(&self);
        (language == KL_LANGUAGE_MFG ? read_mfg : read_opencl)(&self, piece);
        self.before_last = self.last;
        self.last = piece;
    }
    return self.names;
}
