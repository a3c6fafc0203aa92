/* A long session of random actions, through the real preview and its helpers. */
#include "codecs/codec.h"
#include "engine-support.h"
#include "engine/client/preview.h"

#include <malloc.h>
#include <math.h>
#include <unistd.h>

enum {
    N_PICTURES = 4,
    MAX_STEPS = 4,
    CHECK_EVERY = 20, /* actions */
    /* How much may come and go with the state that a session happens to be in. */
    CLIENT_SLACK_KB = 96,
    HELPER_SLACK_KB = 2048,
    SLACK_DESCRIPTORS = 3,
};

typedef struct {
    KlImage *images[N_PICTURES];
    KlSharedMemory *files[N_PICTURES + 1]; /* the last is no image */
    KlPreview *preview;
    KlRecipe *recipe;
    KlView view;
    gboolean before, may_switch;
    gboolean opening, settled;
    int actions, frames, checks, switches;
    GBytes *pixels;
    KlBackend shown_by;
} Session;

static int pick(int count)
{
    return g_test_rand_int_range(0, count);
}

static void on_opened(const KlPixels *shape, const GError *error, void *data)
{
    ((Session *)data)->opening = FALSE;
}

static void on_frame(const KlFrame *frame, void *data)
{
    Session *s = data;

    s->frames++;
    if (frame->before)
        return;
    s->settled = frame->settled;
    kl_backend_parse(frame->device.backend, &s->shown_by, NULL);
    g_bytes_unref(s->pixels);
    s->pixels = g_bytes_ref(frame->pixels);
}

static void on_failed(const GError *error, void *data)
{
    g_assert_no_error(error);
}

static void on_notice(const char *text, void *data)
{
    g_error("A helper or a device failed: %s", text);
}

/* ---- Actions ---- */

static KlStep *any_step(const Session *s)
{
    return kl_recipe_step(s->recipe, pick((int)s->recipe->len));
}

static void move_slider(Session *s)
{
    KlStep *step = any_step(s);

    for (int p = 0; p < step->filter->n_params; p++) {
        const KlParam *param = &step->filter->params[p];

        if (param->type != KL_PARAM_INTEGER && param->type != KL_PARAM_NUMBER)
            continue;

        /* Enlargements multiply, and the pictures must stay small. */
        double value = g_test_rand_double_range(param->slider.min, MIN(param->slider.max, 130));

        *kl_step_value(step, p) = param->type == KL_PARAM_INTEGER ? round(value) : value;
    }
}

static void add_step(Session *s)
{
    static const char *const ids[] = { "box-blur", "gaussian-blur", "sharpen", "grayscale",
                                       "rotate",   "flip",          "resize",  "vignette" };
    KlStep step = kl_step_new(kl_filter_find(ids[pick(G_N_ELEMENTS(ids))], NULL));

    kl_recipe_insert(s->recipe, pick((int)s->recipe->len + 1), &step);
}

static void edit_stack(Session *s)
{
    int choice = pick(4);
    KlStep *step = any_step(s);

    if (choice == 0) {
        step->enabled = !step->enabled;
    } else if (choice == 1) {
        KlStep *other = any_step(s);
        KlStep swapped = *other;

        *other = *step;
        *step = swapped;
    } else if (s->recipe->len == 1 || (choice == 2 && s->recipe->len < MAX_STEPS)) {
        add_step(s);
    } else {
        g_array_remove_index(s->recipe, pick((int)s->recipe->len));
    }
}

static void move_view(Session *s)
{
    s->view = (KlView){ { 20 + pick(140), 20 + pick(100) },
                        pick(2) ? KL_ZOOM_FIT : g_test_rand_double_range(0.2, 4),
                        g_test_rand_double(),
                        g_test_rand_double() };
    s->before = pick(4) == 0;
}

static void open_file(Session *s)
{
    /* An open that interrupts another replaces the helper. */
    WAIT_UNTIL(s->may_switch || !s->opening);
    s->opening = TRUE;
    kl_preview_open(s->preview, s->files[pick(N_PICTURES + 1)]);
}

static void switch_backend(Session *s)
{
    gboolean with_opencl = test_is_slow() && kl_cl_devices()->len > 0;

    s->switches++;
    kl_preview_set_backend(s->preview, (KlBackend){ pick(KL_BACKEND_OPENCL + with_opencl) });
}

static void settle(Session *s)
{
    WAIT_UNTIL(!s->opening);
    s->settled = FALSE;
    s->view.centre_x = nextafter(s->view.centre_x, 2); /* so that a frame is due */
    kl_preview_request(s->preview, s->recipe, &s->view, s->before);
    WAIT_UNTIL(s->settled);
}

/* To the last bit, against a pipeline that has no history. */
static void check_picture(Session *s)
{
    int picture = 0;

    while (s->files[picture] != kl_preview_source(s->preview))
        picture++;

    g_autoptr(KlDevice) device = kl_device_new(s->shown_by, NULL, NULL);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, s->images[picture]);
    g_autofree void *expected = g_malloc_n(kl_rect_pixels(kl_rect_of(s->view.viewport)), 4);
    KlFrameInfo frame;

    g_assert_true(kl_pipeline_render_view(pipeline, s->recipe, &s->view, KL_RENDER_EXACT, expected,
                                          NULL, &frame, NULL));
    g_assert_cmpmem(g_bytes_get_data(s->pixels, NULL), g_bytes_get_size(s->pixels), expected,
                    kl_rect_pixels(frame.layout.visible) * 4);
    s->checks++;
}

/* Half of the actions come before the last one's frame. */
static void act(Session *s, int count)
{
    for (int i = 0; i < count; i++) {
        int choice = pick(100);

        if (choice < 55)
            move_slider(s);
        else if (choice < 80)
            edit_stack(s);
        else if (choice < 92)
            move_view(s);
        else if (choice < 96 || !s->may_switch)
            open_file(s);
        else
            switch_backend(s);
        kl_preview_request(s->preview, s->recipe, &s->view, s->before);
        g_main_context_iteration(NULL, FALSE);
        if (++s->actions % CHECK_EVERY == 0) {
            settle(s);
            /* A driver in this process would blur the count of its memory. */
            if (s->shown_by.kind != KL_BACKEND_OPENCL)
                check_picture(s);
        } else if (pick(2)) {
            settle(s);
        }
    }
}

/* ---- What the processes hold ---- */

typedef struct {
    int helper;
    int client_kb, helper_kb;
    int client_descriptors, helper_descriptors;
} Usage;

static int count_descriptors(int pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    int count = 0;

    while (g_dir_read_name(listing))
        count++;
    return count;
}

static Usage measure(Session *s)
{
    settle(s);
    test_wait_for_helpers(1);

    g_autoptr(GArray) helpers = test_running_helpers();
    int helper = g_array_index(helpers, int, 0);
    struct mallinfo2 heap = mallinfo2();

    return (Usage){ helper, (int)((heap.uordblks + heap.hblkhd) / 1024),
                    test_process_kb(helper, "VmRSS"), count_descriptors(getpid()),
                    count_descriptors(helper) };
}

/* The first part fills the caches. Then nothing may grow, in a helper that lasts or in us. */
static void soak(Session *s, const char *name, int count)
{
    act(s, count * 2 / 5);

    Usage first = measure(s);

    act(s, count - count * 2 / 5);

    Usage last = measure(s);

    g_test_message("%s, %d actions: client %d to %d kB, %d to %d descriptors; "
                   "helper %d to %d kB, %d to %d descriptors",
                   name, count, first.client_kb, last.client_kb, first.client_descriptors,
                   last.client_descriptors, first.helper_kb, last.helper_kb,
                   first.helper_descriptors, last.helper_descriptors);
    check_picture(s);
    g_assert_cmpint(last.client_kb, <=, first.client_kb + CLIENT_SLACK_KB);
    g_assert_cmpint(last.client_descriptors, <=, first.client_descriptors + SLACK_DESCRIPTORS);
    if (s->may_switch)
        return;
    g_assert_cmpint(last.helper, ==, first.helper);
    g_assert_cmpint(last.helper_descriptors, <=, first.helper_descriptors + SLACK_DESCRIPTORS);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) /* they keep freed memory */
    g_assert_cmpint(last.helper_kb, <=, first.helper_kb + HELPER_SLACK_KB);
#endif
}

static void begin(Session *s)
{
    static const KlPreviewCallbacks callbacks = { on_opened, on_frame, on_failed, on_notice };
    static const KlSize sizes[N_PICTURES] = { { 96, 64 }, { 33, 121 }, { 150, 100 }, { 1, 1 } };
    g_autoptr(GBytes) text = g_bytes_new_static("no image", 8);

    for (int i = 0; i < N_PICTURES; i++) {
        s->images[i] = test_random_image(sizes[i], KL_FORMAT_OPAQUE8);
        s->files[i] = test_share_image(s->images[i]);
    }
    s->files[N_PICTURES] = kl_shared_memory_new_sealed(text, NULL);
    s->recipe = test_recipe("gaussian-blur");
    s->preview = kl_preview_new((KlBackend){ KL_BACKEND_CPU }, &callbacks, s);
    s->opening = TRUE;
    kl_preview_open(s->preview, s->files[0]);
    move_view(s);
    settle(s);
}

static void end(Session *s)
{
    g_test_message("%d actions, %d switches of backend, %d frames, %d pictures checked", s->actions,
                   s->switches, s->frames, s->checks);
    kl_preview_free(s->preview);
    test_wait_for_helpers(0);
    for (int i = 0; i < N_PICTURES; i++)
        kl_image_unref(s->images[i]);
    for (int i = 0; i <= N_PICTURES; i++)
        kl_shared_memory_unref(s->files[i]);
    g_array_unref(s->recipe);
    g_bytes_unref(s->pixels);
}

static void test_soak(void)
{
    gboolean has_opencl = test_is_slow() && kl_cl_devices()->len > 0;
    int tenth = test_is_slow() ? 1000 : 60;
    Session s = { 0 };

    begin(&s);
    act(&s, 3 * tenth); /* malloc counts what each thread keeps for later, and that fills slowly */
    soak(&s, "cpu", 3 * tenth);
    s.may_switch = TRUE;
    soak(&s, "switching", 4 * tenth);
    s.may_switch = FALSE;
    kl_preview_set_backend(s.preview,
                           (KlBackend){ has_opencl ? KL_BACKEND_OPENCL : KL_BACKEND_REFERENCE });
    soak(&s, has_opencl ? "opencl" : "reference", 3 * tenth);
    end(&s);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_unsetenv("KERNLENS_NATIVE"); /* loading LLVM at some random moment would look like a leak */
    g_test_add_func("/soak/preview", test_soak);
    return g_test_run();
}
