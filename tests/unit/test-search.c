/* Which filters a search finds, and the hints that describe a filter to the selector and its card.
 */
#include "recipe/presets.h"
#include "recipe/search.h"
#include "support.h"

static KlMatch match(const KlFilter *filter, const char *query)
{
    g_autoptr(KlSearchTerms) terms = kl_search_terms_new_for_filter(filter, filter->id);

    return kl_search_terms_match(terms, query);
}

/* The first of those that match best. */
static const char *find_best(const char *query)
{
    const char *id = NULL;
    KlMatch best = KL_MATCH_NONE;

    for (const KlFilter *const *offer = kl_offers(); *offer; offer++) {
        if (match(*offer, query) > best) {
            best = match(*offer, query);
            id = (*offer)->id;
        }
    }
    return id;
}

static void test_other_words(void)
{
    static const char *const cases[][2] = {
        { "denoise", "denoise" },
        { "noise red", "denoise" },
        { " BOKEH", "lens-blur" },
        { "ｍｏｓａｉｃ", "pixelate" },
        { "black and white", "black-and-white" },
        { "greyscale", "grayscale" },
        { "posterise", "posterize" },
        { "temperature", "white-balance" },
        { "redact", "hide-an-area" },
        { "bokeh mosaic", NULL },
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(find_best(cases[i][0]), ==, cases[i][1]);
    g_assert_cmpint(match(kl_filter_find("grayscale", NULL), "black and white"), ==,
                    KL_MATCH_OTHER_WORD);
}

static void test_colour_finds_its_category(void)
{
    for (const KlFilter *const *filter = kl_filters(); *filter; filter++) {
        if ((*filter)->category == KL_CATEGORY_COLOR)
            g_assert_cmpint(match(*filter, "colou"), !=, KL_MATCH_NONE);
    }
    g_assert_cmpint(match(kl_filter_find("crop", NULL), "colou"), ==, KL_MATCH_NONE);
}

static void test_other_scripts(void)
{
    g_autoptr(KlSearchTerms) terms =
        kl_search_terms_new("Été", "", "モザイク;玉ボケ;노이즈제거", "");
    static const char *const queries[] = { "ete", "もざいく", "ﾓｻﾞｲｸ", "ぼけ", "제거　노이즈" };

    for (guint i = 0; i < G_N_ELEMENTS(queries); i++)
        g_assert_cmpint(kl_search_terms_match(terms, queries[i]), >=, KL_MATCH_OTHER_WORD);
    g_assert_cmpint(kl_search_terms_match(terms, "ぼかし"), ==, KL_MATCH_NONE);
}

static void test_hints(void)
{
    g_autoptr(KlFilterSource) source = kl_filter_source_new(
        "mine.mfg", "# kernlens: words=\"glow;halo\" colors=heat: #0000ff, #FF8000 halo=0\n"
                    "@param_f32 heat(SLIDER)\n"
                    "def result_u8 |x, y| { input_u8(x, y) }\n");
    g_autoptr(GError) error = NULL;
    g_autoptr(KlFilterRef) filter = kl_script_compile_or_fail(source, &error);
    const guint32 colors[] = { 0x0000ff, 0xff8000 };

    g_assert_no_error(error);
    g_assert_cmpint(match(filter, "halo"), ==, KL_MATCH_OTHER_WORD);
    g_assert_cmpmem(filter->params->colors, filter->params->n_colors * sizeof *colors, colors,
                    sizeof colors);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/search/other-words", test_other_words);
    g_test_add_func("/search/colour", test_colour_finds_its_category);
    g_test_add_func("/search/other-scripts", test_other_scripts);
    g_test_add_func("/search/hints", test_hints);
    return g_test_run();
}
