/* A sliding window as one kernel, with its terms and its reader. The methods are those of
 * slide-down.c.
 *
 * A group sweeps along a segment of 32 rows or columns, a square tile at a time. All its items
 * compute the tile's terms into local memory, so that neighbours read neighbours whichever way the
 * window goes. Then one item for each line and field runs through the tile in order. Last, all
 * finish the elements. A word that starts with $ stands for something below, and a line that does
 * for code. */
#include "mfg/backends/opencl.h"

/* clang-format off */
static const char head[] =
    "/* A window slides $WAY, through a tile in local memory. */\n"
    "local $TYPE tile[$FIELDS][32][33];\n"
    "local $TYPE carried[$FIELDS][32];\n"
    "const uint item = get_local_id(0) % ITEMS;\n"
    "const int length = max($TO - $FROM, 1);\n"
    "const int start = $START;\n"
    "const int first = area.$ALONG + (int)get_group_id(0) * segment;\n"
    "const int end = min(first + segment, area.$ALONG + area.$EXTENT);\n"
    "const int line = area.$ACROSS + (int)get_group_id(1) * 32;\n"
    "const int lines = min(32, area.$ACROSS + area.$BREADTH - line);\n";

#define EACH_CELL(copies) \
    "    #pragma unroll " copies "\n" \
    "    for (int i = 0; i < 1024 / ITEMS; i++) {\n" \
    "        const int row = (item + i * ITEMS) / 32, column = (item + i * ITEMS) % 32;\n"
#define EACH_LINE \
    "    barrier(CLK_LOCAL_MEM_FENCE);\n" \
    "    for (uint k = item; k < $FIELDS * 32; k += ITEMS) {\n"
#define END_LINE \
    "        carried[k / 32][k % 32] = fold;\n" \
    "    }\n" \
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
#define TERMS_AT(offset) \
    "        {\n" \
    "            const int $ALONG = p + $STEP + " offset ", $ACROSS = line + $LINE;\n" \
    "            $TERMS\n" \
    "        }\n"
#define FILL_TILE(offset) \
    EACH_CELL("$COPIES_OF_TERMS") \
    "        $TYPE term[$FIELDS];\n" \
    TERMS_AT(offset) \
    "        for (int f = 0; f < $FIELDS; f++)\n" \
    "            tile[f][row][column] = term[f];\n"
#define IF_IN_AREA \
    "        const int $ALONG = p + $STEP, $ACROSS = line + $LINE;\n" \
    "        if (p >= first && $ALONG < end && $LINE < lines) {\n"

static const char sum_sweep[] =
    "\n"
    "/* The sum gains the term that enters, and loses the one that leaves. */\n"
    "const int begin = first - (length + 30) / 32 * 32;\n"
    "for (int p = begin; p < end; p += 32) {\n"
    EACH_CELL("$COPIES_OF_TERMS")
    "        int change[$FIELDS], term[$FIELDS];\n"
    TERMS_AT("start + length - 1")
    "        for (int f = 0; f < $FIELDS; f++)\n"
    "            change[f] = p + $STEP > first - length ? term[f] : 0;\n"
    TERMS_AT("start - 1")
    "        for (int f = 0; f < $FIELDS; f++)\n"
    "            tile[f][row][column] = sub(change[f], p + $STEP > first ? term[f] : 0);\n"
    "    }\n"
    EACH_LINE
    "        int fold = p == begin ? 0 : carried[k / 32][k % 32];\n"
    "        for (int j = 0; j < 32; j++)\n"
    "            $CELL = fold = add(fold, $CELL);\n"
    END_LINE
    EACH_CELL("$COPIES_OF_READER")
    IF_IN_AREA
    "            int window[$FIELDS];\n"
    "            for (int f = 0; f < $FIELDS; f++)\n"
    "                window[f] = tile[f][row][column];\n"
    "            $READER\n"
    "        }\n"
    "    }\n"
    "}\n";

static const char block_sweeps[] =
    "\n"
    "/* The image is cut into blocks as long as the window, so any window is the end of one block\n"
    " * and the start of the next. This sweep goes backward, and keeps the ends. */\n"
    "const int top = end - 1 + length - 1 - ((end - 1 + start) % length + length) % length;\n"
    "for (int p = first + (top - first) / 32 * 32; p >= first; p -= 32) {\n"
    FILL_TILE("start")
    "    }\n"
    EACH_LINE
    "        int place = ((p + 31 + start) % length + length) % length;\n"
    "        $TYPE fold = p + 32 > top ? 0 : carried[k / 32][k % 32];\n"
    "        for (int j = 31; j >= 0; j--) {\n"
    "            const $TYPE a = fold, b = $CELL;\n"
    "            $CELL = fold = place == length - 1 ? b : $FOLD;\n"
    "            place = (place ? place : length) - 1;\n"
    "        }\n"
    END_LINE
    EACH_CELL("$COPIES_OF_TERMS")
    IF_IN_AREA
    "            for (int f = 0; f < $FIELDS; f++)\n"
    "                $END = tile[f][row][column];\n"
    "        }\n"
    "    }\n"
    "}\n"
    "\n"
    "/* This one goes forward, and joins them to the starts. An item gets the ends that it kept. */\n"
    "const int bottom = first - ((first + start - 1) % length + length) % length;\n"
    "const int begin = first - (first - bottom + 31) / 32 * 32;\n"
    "for (int p = begin; p < end; p += 32) {\n"
    "    $TYPE kept[1024 / ITEMS][$FIELDS];\n"
    FILL_TILE("start + length - 1")
    IF_IN_AREA
    "            for (int f = 0; f < $FIELDS; f++)\n"
    "                kept[i][f] = $END;\n"
    "        }\n"
    "    }\n"
    EACH_LINE
    "        int place = ((p + start - 1) % length + length) % length;\n"
    "        $TYPE fold = p == begin ? 0 : carried[k / 32][k % 32];\n"
    "        for (int j = 0; j < 32; j++) {\n"
    "            const $TYPE a = fold, b = $CELL;\n"
    "            fold = place == 0 ? b : $FOLD;\n"
    "            place = place == length - 1 ? 0 : place + 1;\n"
    "            $CELL = $KEPT;\n"
    "        }\n"
    END_LINE
    EACH_CELL("$COPIES_OF_READER")
    IF_IN_AREA
    "            $TYPE window[$FIELDS];\n"
    "            for (int f = 0; f < $FIELDS; f++) {\n"
    "                const $TYPE a = kept[i][f], b = tile[f][row][column];\n"
    "                window[f] = $FOLD;\n"
    "            }\n"
    "            $READER\n"
    "        }\n"
    "    }\n"
    "}\n";
/* clang-format on */

static const char *bound_text(const KlPrinter *self, KlUniform bound)
{
    return bound.slot < 0 ? kl_arena_printf(self->arena, "(%d)", bound.constant.i)
                          : kl_printer_slot_name(self, bound.slot);
}

/* Written out, the loads of an item's cells all wait for the memory together. Long code gains
 * little from that, and keeps the driver's compiler busy. */
static const char *count_copies(KlCode code)
{
    enum {
        MOST_OPS = 120
    };

    return code.n_ops <= MOST_OPS ? "8" : "1";
}

static char *fill_in(const KlPrinter *self, const char *form)
{
    const KlSlideTask *slide = &self->launch->slide->slide;
    gboolean down = slide->axis == 1;
    const char *const words[][2] = {
        { "$WAY", down ? "down the columns" : "along the rows" },
        { "$COPIES_OF_TERMS", count_copies(self->launch->terms->anywhere) },
        { "$COPIES_OF_READER", count_copies(self->launch->task->anywhere) },
        { "$TYPE", kl_pure_ops[slide->fold].is_float ? "float" : "int" },
        { "$FIELDS", kl_arena_printf(self->arena, "%d",
                                     self->program->tensors[self->launch->slide->tensor].n_words) },
        { "$START", slide->step > 0 ? "$FROM" : "1 - $FROM - length" },
        { "$FROM", bound_text(self, slide->from) },
        { "$TO", bound_text(self, slide->to) },
        { "$ALONG", down ? "y" : "x" },
        { "$ACROSS", down ? "x" : "y" },
        { "$EXTENT", down ? "w" : "z" },
        { "$BREADTH", down ? "z" : "w" },
        { "$STEP", down ? "row" : "column" },
        { "$LINE", down ? "column" : "row" },
        { "$CELL", down ? "tile[k / 32][j][k % 32]" : "tile[k / 32][k % 32][j]" },
        { "$END", "ends[(f * area.w + y - area.y) * area.z + x - area.x]" },
        { "$FOLD", kl_pure_ops[slide->fold].opencl },
        /* A window that is one whole block must not count it twice. */
        { "$KEPT", slide->fold == KL_OP_ADD_F ? "place == 0 ? -0.0f : fold" : "fold" },
    };
    GString *text = g_string_new(form);

    for (guint i = 0; i < G_N_ELEMENTS(words); i++)
        g_string_replace(text, words[i][0], words[i][1], 0);
    return g_string_free(text, FALSE);
}

static void print_form(KlPrinter *self, const char *form)
{
    g_autofree char *text = fill_in(self, form);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; line[1]; line++) {
        int blanks = (int)strspn(*line, " ");

        self->indent += blanks / 4;
        if ((*line)[blanks] == '$')
            kl_printer_print_code(self, g_str_equal(*line + blanks, "$TERMS")
                                            ? self->launch->terms->anywhere
                                            : self->launch->task->anywhere);
        else if (**line)
            kl_printer_line(self, "%s", *line + blanks / 4 * 4);
        else
            g_string_append_c(self->out, '\n');
        self->indent -= blanks / 4;
    }
}

void kl_printer_print_window(KlPrinter *self)
{
    print_form(self, head);
    print_form(self, self->launch->slide->slide.fold == KL_OP_ADD ? sum_sweep : block_sweeps);
}
