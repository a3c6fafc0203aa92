#include "settings.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    RANDOM_SETTINGS = 3
};

static KlRange range_to_drag(const KlParam *param)
{
    int choices = 0;

    while (param->choices && param->choices[choices].id)
        choices++;
    if (choices > 0)
        return (KlRange){ 0, choices - 1 };
    return param->type == KL_PARAM_INTEGER || param->type == KL_PARAM_NUMBER ? param->slider
                                                                             : param->valid;
}

static void *write_picture(void *unused)
{
    static char path[40];
    g_autoptr(KlImage) image = test_random_image((KlSize){ 29, 21 }, KL_FORMAT_ALPHA16);
    g_autoptr(GBytes) png = test_encode(image, &kl_codec_png);
    int fd = memfd_create("picture", 0);

    g_snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    g_assert_cmpint(write(fd, g_bytes_get_data(png, NULL), g_bytes_get_size(png)), ==,
                    g_bytes_get_size(png));
    return path;
}

static char *random_curve(void)
{
    GString *text = g_string_new(NULL);

    for (int i = 0, count = g_test_rand_int_range(2, 7); i < count; i++)
        g_string_append_printf(text, "%s%.3fx%.3f", i ? "/" : "",
                               (i + g_test_rand_double_range(0, 0.8)) / count,
                               g_test_rand_double());
    return g_string_free(text, FALSE);
}

/* Its data lasts as long as the program. */
static KlValue parse(const KlParam *param, const char *text)
{
    static GPtrArray *kept;
    KlValue value;

    kept = kept ? kept : g_ptr_array_new();
    g_assert_true(kl_param_parse(param, text, &value, NULL));
    g_ptr_array_add(kept, value.data);
    return value;
}

KlStep test_usual_step(const KlFilter *filter)
{
    static GOnce once = G_ONCE_INIT;
    KlStep step = kl_step_new(filter);

    for (int p = 0; p < filter->n_params; p++) {
        if (filter->params[p].type == KL_PARAM_FILE)
            step.values[p] = parse(&filter->params[p], g_once(&once, write_picture, NULL));
        if (filter->params[p].type == KL_PARAM_CURVE && p % 2 == 0)
            step.values[p] = parse(&filter->params[p], "0x0.1/0.3x0.2/0.6x0.9/1x0.7");
    }
    if (filter->tool == KL_TOOL_FRAME)
        step.values[KL_FRAME_FROM] = (KlValue){ { 0.07, 0.11 } };
    if (filter->tool == KL_TOOL_LEVEL)
        *kl_step_value(&step, 0) = 7;
    return step;
}

KlStep test_random_step(const KlFilter *filter)
{
    KlStep step = test_usual_step(filter);

    for (int p = 0; p < filter->n_params; p++) {
        const KlParam *param = &filter->params[p];
        KlRange range = param->type == KL_PARAM_RATIO ? (KlRange){ 1, 5 } : range_to_drag(param);
        g_autofree char *curve = param->type == KL_PARAM_CURVE ? random_curve() : NULL;

        if (curve)
            step.values[p] = parse(param, curve);
        if (param->is_optional && g_test_rand_int_range(0, 4) == 0)
            range = (KlRange){ 1, 300 };
        for (int i = 0; i < kl_param_count_values(param); i++) {
            double value = g_test_rand_double_range(range.min, range.max);

            kl_step_value(&step, p)[i] = kl_param_is_whole(param) ? round(value) : value;
        }
    }
    return step;
}

/* Adds the defaults with parameter @index at @value, unless @steps has that already. */
static void add_setting(KlRecipe *steps, const KlFilter *filter, int index, double value)
{
    KlStep step = test_usual_step(filter);

    for (int i = 0; i < kl_param_count_values(&filter->params[index]); i++)
        kl_step_value(&step, index)[i] = value;
    for (guint i = 0; i < steps->len; i++) {
        if (kl_step_equal(kl_recipe_step(steps, i), &step))
            return;
    }
    kl_recipe_append(steps, &step);
}

KlRecipe *test_settings_to_try(const KlFilter *filter)
{
    KlRecipe *steps = kl_recipe_new();
    KlStep step = test_usual_step(filter);

    kl_recipe_append(steps, &step);
    for (int p = 0; p < filter->n_params; p++) {
        const KlParam *param = &filter->params[p];
        KlRange dragged = range_to_drag(param);
        double extremes[] = { param->valid.min, param->valid.max, dragged.min, dragged.max };

        for (guint i = 0; param->choices ? i <= dragged.max : i < G_N_ELEMENTS(extremes); i++)
            add_setting(steps, filter, p, param->choices ? i : extremes[i]);
    }
    for (int i = 0; i < RANDOM_SETTINGS; i++) {
        step = test_random_step(filter);
        if (i == 0 && !kl_step_reshapes(&step))
            step.opacity = g_test_rand_double_range(0.1, 0.9);
        kl_recipe_append(steps, &step);
    }
    return steps;
}
