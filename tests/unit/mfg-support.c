#include "mfg-support.h"

#include <math.h>

/* In the result of a table, each row is a case, and each pixel the 32 bits of one scalar. */
enum {
    MAX_SCALARS = 16,
    ROWS = 128,
    CASES_PER_PROGRAM = ROWS / 2
};

const KlFilter *test_mfg_compile_source(const KlFilterSource *source)
{
    g_autoptr(GError) error = NULL;
    const KlFilter *filter = kl_script_compile_or_fail(source, &error);

    g_assert_no_error(error);
    return filter;
}

const KlFilter *test_mfg_compile(const char *text)
{
    g_autoptr(KlFilterSource) source = kl_filter_source_new("test.mfg", text);

    source->packaged = TRUE;
    return test_mfg_compile_source(source);
}

KlRecipe *test_mfg_recipe(const KlFilter *filter, const char *settings)
{
    g_auto(GStrv) words = g_strsplit_set(settings ? settings : "", " =", -1);
    KlRecipe *recipe = kl_recipe_new();
    KlStep step = kl_step_new(filter);

    for (char **word = words; *word; word += 2) {
        g_autoptr(GError) error = NULL;

        kl_step_set(&step, word[0], word[1], NULL, &error);
        g_assert_no_error(error);
    }
    kl_recipe_append(recipe, &step);
    return recipe;
}

KlImage *test_mfg_apply(KlDevice *device, const KlFilter *filter, KlImage *image,
                        const char *settings)
{
    g_autoptr(KlRecipe) recipe = test_mfg_recipe(filter, settings);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, image);
    g_autoptr(GError) error = NULL;
    g_autoptr(KlGraph) graph = kl_graph_new(recipe, &image->pixels, NULL, NULL);
    KlImage *result = kl_image_new_like(kl_node_shape(graph->result), NULL);

    /* Unlike a finished picture, this keeps the numbers that are under alpha 0. */
    kl_pipeline_render(pipeline, recipe, &result->pixels, NULL, NULL, &error);
    g_assert_no_error(error);
    if (result->pixels.format != image->pixels.format)
        test_detect_opaque(result);
    return result;
}

KlImage *test_mfg_run(KlDevice *device, const char *text, KlImage *image, const char *settings)
{
    g_autoptr(KlFilterRef) filter = test_mfg_compile(text);

    return test_mfg_apply(device, filter, image, settings);
}

void test_mfg_assert_same(const KlImage *actual, const KlImage *expected, const char *context)
{
    KlSize size = kl_image_size(expected);

    g_assert_cmpint(kl_image_size(actual).width, ==, size.width);
    g_assert_cmpint(kl_image_size(actual).height, ==, size.height);
    g_assert_cmpint(kl_format_depth(actual->pixels.format), ==,
                    kl_format_depth(expected->pixels.format));
    for (int i = 0; i < size.width * size.height * 4; i++) {
        int x = i / 4 % size.width, y = i / 4 / size.width, c = i % 4;

        if (test_channel(actual, x, y, c) != test_channel(expected, x, y, c)) {
            g_test_message("%s\n%c of pixel (%d, %d) is %d, not %d", context, "RGBA"[c], x, y,
                           test_channel(actual, x, y, c), test_channel(expected, x, y, c));
            g_test_fail();
            return;
        }
    }
}

typedef struct {
    char type[8];
    double value;
    double scale; /* for a float: the power of two that makes it an integer of about 28 bits */
} Scalar;

static int parse_expected(const char *text, Scalar scalars[MAX_SCALARS])
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    Scalar next = { 0 };
    int count = 0;

    for (char **word = words; *word; word++) {
        if (g_ascii_isalpha(**word)) {
            g_strlcpy(next.type, *word, sizeof next.type);
            continue;
        }
        next.value = g_ascii_strtod(*word, NULL);
        next.scale = 0;
        if (g_str_equal(next.type, "f32")) {
            next.value = (float)next.value;
            next.scale = ldexp(1, 28 - (next.value == 0 ? 0 : ilogb(next.value)));
        } else if (g_str_equal(next.type, "near")) {
            next.scale = ldexp(1, 28 - ilogb(MAX(fabs(next.value), 1)));
        }
        g_assert_cmpint(count, <, MAX_SCALARS);
        scalars[count++] = next;
    }
    return count;
}

static gboolean hide_number(const GMatchInfo *match, GString *out, void *data)
{
    g_autofree char *number = g_match_info_fetch(match, 0);
    const char *type = strchr(number, '.') ? "f32" : strchr(number, 'u') ? "u32" : "i32";

    g_string_append_printf(out, "hide_%s(%s, test_zero)", type, number);
    return FALSE;
}

/* Adds a zero that only the running kernel knows to each number that need not be a literal. */
static char *hide_numbers(const char *code)
{
    g_autoptr(GRegex) regex = g_regex_new(
        "(#.*|@bounds\\(.*?\\)|dim=\\d|(cumsum!|sort!|accumulate!?|find_first_index|extentf?)\\(\\d"
        "|input_u\\d+\\[-?\\d+|[A-Za-z_]\\w*|\\.\\d+)(*SKIP)(*FAIL)|\\d+\\.\\d+|\\d\\w*",
        0, 0, NULL);

    return g_regex_replace_eval(regex, code, -1, 0, 0, hide_number, NULL, NULL);
}

/* As an argument must have exactly the declared type, the bits_ functions check it. */
static const char harness[] =
    "fn hide_i32 |v: i32, zero: i32| { v + zero }\n"
    "fn hide_u32 |v: u32, zero: i32| { v + u32(zero) }\n"
    "fn hide_f32 |v: f32, zero: i32| { v + f32(zero) }\n"
    "fn bits_i32 |v: i32| { v }\n"
    "fn bits_u32 |v: u32| { i32(v) }\n"
    "fn bits_u16 |v: u16| { i32(v) }\n"
    "fn bits_u8 |v: u8| { i32(v) }\n"
    "fn bits_f32 |v: f32, scale: f32| { ifel(isnan(v), 0x7fffffff, i32(v * scale)) }\n";

static void append_case(GString *text, int row, const char *code, const char *expected)
{
    g_autofree char *lines = g_strdelimit(g_strdup(code), ";", '\n');
    int value_start = strrchr(code, ';') ? strrchr(code, ';') + 1 - code : 0;
    Scalar scalars[MAX_SCALARS];
    int count = parse_expected(expected, scalars);

    g_string_append_printf(text, "let test_sum%d = test_sum%d + rsum(0..<(test_y == %d)) |_| {\n",
                           row + 1, row, row);
    g_string_append_printf(text, "%.*slet %stest_v0", value_start, lines, count > 1 ? "[" : "");
    for (int i = 1; i < count; i++)
        g_string_append_printf(text, ", test_v%d", i);
    g_string_append_printf(text, "%s = %s\n0", count > 1 ? "]" : "", lines + value_start);
    for (int i = 0; i < count; i++) {
        g_string_append_printf(text, " + (test_x == %d) * ", i);
        if (scalars[i].scale > 0)
            g_string_append_printf(text, "bits_f32(test_v%d, %.20f)", i, scalars[i].scale);
        else
            g_string_append_printf(text, "bits_%s(test_v%d)", scalars[i].type, i);
    }
    g_string_append(text, "\n}\n");
}

/* Cases 0, 1, 2 go to rows 0, 2, 4 if @as_written, and with hidden numbers to the odd rows. */
static char *write_program(const char *top_level, const TestMfgCase *cases, int count,
                           gboolean as_written)
{
    GString *text = g_string_new(top_level);

    g_string_append_printf(text,
                           "\n%sdef result_u8 |test_x, test_y| {\n"
                           "let test_zero = test_x + test_y >> 20\nlet test_sum0 = 0\n",
                           harness);
    for (int i = 0; i < count; i++) {
        g_autofree char *hidden = hide_numbers(cases[i].code);

        if (as_written)
            append_case(text, 2 * i, cases[i].code, cases[i].expected);
        else
            g_string_append_printf(text, "let test_sum%d = test_sum%d\n", 2 * i + 1, 2 * i);
        append_case(text, 2 * i + 1, hidden, cases[i].expected);
    }
    g_string_append_printf(text, "u8(test_sum%d >> [16, 8, 0, 24])\n}\n", 2 * count);
    return g_string_free(text, FALSE);
}

static void check_row(const KlImage *result, int row, const TestMfgCase *test)
{
    Scalar scalars[MAX_SCALARS];
    int count = parse_expected(test->expected, scalars);

    for (int i = 0; i < count; i++) {
        const Scalar *expected = &scalars[i];
        gboolean near = g_str_equal(expected->type, "near");
        guint32 bits = 0;

        for (int c = 0; c < 4; c++)
            bits |= (guint32)test_channel(result, i, row, c) << 8 * c;

        double actual = g_str_equal(expected->type, "u32") ? (double)bits : (double)(gint32)bits;

        if (expected->scale > 0)
            actual /= expected->scale;
        if (fabs(actual - expected->value) >
            (near ? TEST_MFG_TOLERANCE * MAX(fabs(expected->value), 1) : 0)) {
            g_test_message("%s\n%s, scalar %d is %.10g, not %.10g", test->code,
                           row % 2 ? "at run time" : "as written", i, actual, expected->value);
            g_test_fail();
        }
    }
}

static KlImage *table_input(int width, int height)
{
    KlImage *image = kl_image_new(width, height, KL_FORMAT_ALPHA8, NULL);

    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++)
            test_set_pixel(image, x, y, (int[]){ 10 * x + 5, y, x, 255 - y });
    }
    return image;
}

static void add_tile(KlFilterSource *source)
{
    g_autoptr(KlImage) tile = table_input(3, 2);

    source->packaged = TRUE;
    g_hash_table_insert(source->files, g_strdup("tile.png"), test_encode(tile, &kl_codec_png));
}

static void check_cases(KlDevice *device, const TestMfgTable *table, int first, int count)
{
    g_autoptr(GError) error = NULL;
    gboolean as_written = !kl_device_cl(device) || test_is_slow(); /* it doubles a driver's work */
    g_autofree char *text =
        write_program(table->top_level, table->cases + first, count, as_written);
    g_autoptr(KlFilterSource) source = kl_filter_source_new("table.mfg", text);

    add_tile(source);

    g_autoptr(KlFilterRef) filter = kl_script_compile_or_fail(source, &error);

    if (!filter) {
        g_test_message("%s", error->message);
        g_test_fail();
        return;
    }

    g_autoptr(KlImage) input = table_input(MAX_SCALARS, ROWS);
    g_autoptr(KlImage) result = test_mfg_apply(device, filter, input, table->settings);

    for (int row = !as_written; row < 2 * count; row += as_written ? 1 : 2)
        check_row(result, row, &table->cases[first + row / 2]);
}

/* A driver takes a second or more for a program, so cases share one. On the reference each has its
 * own, and one that does not compile hides no other. */
static void test_table(const TestBackend *backend, const void *data)
{
    const TestMfgTable *table = data;
    int batch = backend->backend.kind == KL_BACKEND_REFERENCE ? 1 : CASES_PER_PROGRAM;

    for (int first = 0; first < table->n_cases; first += batch)
        check_cases(test_device(backend), table, first, MIN(batch, table->n_cases - first));
}

void test_mfg_add_table(const char *group, const char *name, const TestMfgTable *table)
{
    test_add_for_backends(group, name, TRUE, test_table, table);
}
