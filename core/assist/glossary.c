#include "assist/glossary.h"

#include <glib/gi18n-lib.h>
#include <string.h>

/* What both languages have, beside the words of their own. */
static const KlFamily common[] = {
    { KL_IN_CODE, "sin cos tan", "$(angle)", N_("Trigonometry, with the angle in radians") },
    { KL_IN_CODE, "atan2", "$(y, x)", N_("The angle of a point, from −π to π") },
    { KL_IN_CODE, "exp exp2", "$(v)", N_("e, or the base in the name, to the power of v") },
    { KL_IN_CODE, "log log2", "$(v)", N_("The logarithm to base e, or to the base in the name") },
    { KL_IN_CODE, "sqrt", "$(v)", N_("The square root") },
    { KL_IN_CODE, "floor", "$(v)", N_("Rounds down") },
    { KL_IN_CODE, "ceil", "$(v)", N_("Rounds up") },
    { KL_IN_CODE, "trunc", "$(v)", N_("Rounds toward zero") },
    { KL_IN_CODE, "round", "$(v)", N_("Rounds to the nearest whole number") },
    { KL_IN_CODE, "sign", "$(v)", N_("−1 below zero, 1 above it, and otherwise 0") },
    { KL_IN_CODE, "isnan isinf", "$(v)", N_("Whether a float is not a number, or is infinite") },
    { KL_IN_CODE, "min max", "$(a, b)", N_("The lesser or the greater value") },
    { KL_IN_CODE, "clamp", "$(v, low, high)", N_("Keeps a value between two limits") },
    { KL_IN_CODE, "mix", "$(a, b, t)", N_("Goes from a to b as t goes from 0 to 1") },
    { KL_IN_CODE, "step", "$(edge, v)", N_("0 below the edge, and 1 from there on") },
    { KL_IN_CODE, "smoothstep", "$(low, high, v)", N_("Rises gently from 0 at low to 1 at high") },
    { KL_IN_CODE, "dot cross", "$(a, b)", N_("The dot or the cross product of two vectors") },
    { KL_IN_CODE, "length", "$(v)", N_("The length of a vector") },
    { KL_IN_CODE, "distance", "$(a, b)", N_("The distance between two points") },
    { KL_IN_CODE, "normalize", "$(v)", N_("The same direction, with a length of 1") },
    { KL_IN_CODE, "all any", "$(v)", N_("Whether all the elements are true, or any is") },

    { KL_IN_COMMENT, "kernlens", "$: halo=radius pixels=radius",
      N_("Hints: what Kernlens cannot learn from the code") },
    { KL_IN_HINT, "halo", "$=2*radius+1", N_("How far from a pixel the filter reads; or “all”") },
    { KL_IN_HINT, "pixels", "$=radius,size",
      N_("These sliders are lengths, which a draft scales") },
    { KL_IN_HINT, "alpha", "$=kept", N_("An opaque picture stays opaque") },
    { KL_IN_HINT, "points", "$=moved", N_("The filter only moves things") },
    { KL_IN_HINT, "result", "$=mean", N_("Each pixel is a mean of others") },
    { KL_IN_HINT, "start sample", "$=\"amount=50\"",
      N_("The values that the filter starts with, or that its thumbnail shows") },
    { KL_IN_HINT, "words", "$=\"glow;halo\"", N_("Other words to find the filter by") },
    { KL_IN_HINT, "colors", "$=warmth:#3584e4,#f5a211", N_("The colors along a slider") },
    { KL_IN_HINT, "category", "$=blur|color|effect|geometry|mask",
      N_("Where a bundled filter is listed") },
    { 0 },
};

static void add_name(GArray *entries, const KlFamily *family, const char *pattern)
{
    static const char *const lanes[] = { "", "2", "3", "4", "8", "16" };
    guint count = strchr(pattern, '#') ? G_N_ELEMENTS(lanes) : 1;

    for (guint i = 0; i < count; i++) {
        g_autoptr(GString) name = g_string_new(pattern);

        g_string_replace(name, "#", lanes[i], 0);

        KlGlossaryEntry entry = { g_intern_string(name->str), family };

        g_array_append_val(entries, entry);
    }
}

static void add_families(GArray *entries, const KlFamily *family)
{
    for (; family->names; family++) {
        g_auto(GStrv) patterns = g_strsplit(family->names, " ", -1);

        for (char **pattern = patterns; *pattern; pattern++)
            add_name(entries, family, *pattern);
    }
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const KlGlossaryEntry *)a)->name, ((const KlGlossaryEntry *)b)->name);
}

const GArray *kl_glossary_entries(KlLanguage language)
{
    static GArray *made[KL_LANGUAGE_OPENCL + 1];

    if (g_once_init_enter(&made[language])) {
        GArray *entries = g_array_new(FALSE, FALSE, sizeof(KlGlossaryEntry));

        add_families(entries, common);
        add_families(entries, language == KL_LANGUAGE_MFG ? kl_glossary_mfg : kl_glossary_opencl);
        g_array_sort(entries, compare_entries);
        g_once_init_leave(&made[language], entries);
    }
    return made[language];
}
