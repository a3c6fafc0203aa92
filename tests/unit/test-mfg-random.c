/* Seeded random programs. Each runs as it was written on the reference, with no knowledge that the
 * image is opaque; and is then compared with a backend after the passes, whole and cut at random.
 */
#include "mfg-generate.h"
#include "mfg-support.h"
#include "render/bands.h"

#include "mfg/passes/passes.h"
#include "render/graph.h"

#include <math.h>

enum {
    CUTS = 2
};

typedef struct {
    TestMfgKind kind;
    char *text;
    KlImage *image, *expected;
    KlValue values[KL_MAX_PARAMS];
} Case;

/* From just the input that the filter asks for, so that a wrong region shows. */
static KlImage *render(KlDevice *device, const KlFilter *filter, const Case *self, KlFormat format,
                       KlRect area)
{
    g_autoptr(GError) error = NULL;
    KlSize size = kl_image_size(self->image);
    KlFormat result = kl_format_for(kl_format_depth(format),
                                    kl_format_is_opaque(format) && !test_adds_alpha(filter));
    KlJob job = { filter, device, self->values, size, size, format, area };
    KlRect needed = kl_rect_contains(area, kl_rect_of(size)) && device == test_reference()
                        ? area
                        : kl_job_plan(&job).region;
    g_autoptr(KlImage) input = kl_image_new(needed.width, needed.height, format, NULL);
    KlImage *output = kl_image_new(area.width, area.height, result, NULL);
    KlPixels whole = { self->image->pixels.data, self->image->pixels.rect, format };

    input->pixels.rect = needed;
    output->pixels.rect = area;
    kl_pixels_copy(&input->pixels, &whole, needed);

    g_autoptr(KlBuffer) src = kl_buffer_upload(device, &input->pixels, needed, NULL);
    g_autoptr(KlBuffer) dst = kl_buffer_new_for(device, &output->pixels, area, NULL);

    job.src = src;
    job.dst = dst;
    if (!kl_job_run_in_bands(&job, &error) || !kl_buffer_download(dst, &output->pixels, &error))
        g_error("%s\n%s", self->text, error->message);
    return output;
}

/* A ring of rows only comes round in a tall image, and a wide vector only fills in a wide one. */
static KlSize random_size(void)
{
    static const KlSize most[] = { { 3, 3 },   { 70, 30 },  { 70, 30 },
                                   { 70, 30 }, { 44, 200 }, { 280, 34 } };
    KlSize size = most[g_test_rand_int_range(0, G_N_ELEMENTS(most))];

    return (KlSize){ g_test_rand_int_range(size.width / 3, size.width + 1),
                     g_test_rand_int_range(size.height / 3, size.height + 1) };
}

static Case new_case(TestMfgKind kind)
{
    Case self = { kind, test_mfg_generate(kind) };
    g_autoptr(KlFilterRef) filter = test_mfg_compile(self.text);
    KlFormat format = g_test_rand_int_range(KL_FORMAT_OPAQUE8, KL_FORMAT_ALPHA16 + 1);

    for (int p = 0; p < filter->n_params; p++) {
        const KlParam *param = &filter->params[p];
        double value = g_test_rand_double_range(param->valid.min, param->valid.max);

        self.values[p].numbers[0] =
            kl_param_is_whole(param)
                ? round(value)
                : CLAMP(round(value * 16) / 16, param->valid.min, param->valid.max);
    }
    self.image = test_random_image(random_size(), format);
    self.expected = render(test_reference(), filter, &self,
                           kl_format_for(kl_format_depth(format), FALSE), self.image->pixels.rect);
    return self;
}

static void clear_case(Case *self)
{
    g_free(self->text);
    kl_image_unref(self->image);
    kl_image_unref(self->expected);
}

/* Even under an alpha of 0. */
static void compare(const Case *self, const KlPixels *actual, const KlPixels *expected,
                    int tolerance, const char *what)
{
    for (int i = 0; i < kl_rect_pixels(actual->rect) * 4 && !g_test_failed(); i++) {
        int x = actual->rect.x + i / 4 % actual->rect.width,
            y = actual->rect.y + i / 4 / actual->rect.width;
        int got = kl_pixel_channel(kl_pixels_at(actual, x, y), actual->format, i % 4);
        int wanted = kl_pixel_channel(kl_pixels_at(expected, x, y), expected->format, i % 4);

        if (ABS(got - wanted) <= tolerance)
            continue;
        g_test_message(
            "%s\n%s: %c of pixel (%d, %d) is %d, not %d; %d x %d in format %d, values %g %g %g %g",
            self->text, what, "RGBA"[i % 4], x, y, got, wanted, self -> image -> pixels.rect.width,
            self->image->pixels.rect.height, self->image->pixels.format, self->values[0].numbers[0],
            self->values[1].numbers[0], self->values[2].numbers[0], self->values[3].numbers[0]);
        g_test_fail();
    }
}

static KlRect random_cut(KlSize size)
{
    KlRect cut = { g_test_rand_int_range(0, size.width), g_test_rand_int_range(0, size.height) };

    cut.width = g_test_rand_int_range(1, size.width - cut.x + 1);
    cut.height = g_test_rand_int_range(1, size.height - cut.y + 1);
    return cut;
}

/* A cut must equal the whole to the bit, even where sums were reordered. */
static void check_pass(const Case *self, KlDevice *device, int pass, int cuts)
{
    g_setenv("KERNLENS_LAST_PASS", kl_pass_name(pass), TRUE);

    g_autoptr(KlFilterRef) filter = test_mfg_compile(self->text);
    g_autofree char *cut_name = g_strdup_printf("cut after %s", kl_pass_name(pass));
    const KlPixels *source = &self->image->pixels;
    g_autoptr(KlImage) whole = render(device, filter, self, source->format, source->rect);

    compare(self, &whole->pixels, &self->expected->pixels,
            self->kind == TEST_MFG_ROUNDED_FLOATS ? kl_format_max(source->format) / 255 : 0,
            kl_pass_name(pass));
    for (int i = 0; i < cuts; i++) {
        g_autoptr(KlImage) cut =
            render(device, filter, self, source->format, random_cut(kl_rect_size(source->rect)));

        compare(self, &cut->pixels, &whole->pixels, 0, cut_name);
    }
}

static int count_passes(void)
{
    int count = 0;

    while (kl_pass_name(count))
        count++;
    return count;
}

typedef enum {
    INTERPRETED, /* after every pass */
    COMPILED,    /* after all passes, or now and then after some */
    EVERY_PASS,  /* compiled, after every pass */
} Manner;

static void check_programs(const TestBackend *backend, Manner manner, int count)
{
    int last = count_passes() - 1;
    int varied = 0;

    g_setenv("KERNLENS_NATIVE", manner == INTERPRETED ? "" : "1", TRUE);
    for (int i = 0; i < count && !g_test_failed(); i++) {
        Case self = new_case(i % 3);
        const KlPixels *expected = &self.expected->pixels;
        int cut_pass = g_test_rand_int_range(0, last);

        for (int pass = 0; pass < last; pass++) {
            if (manner != COMPILED || (pass == cut_pass && i % 8 == 7))
                check_pass(&self, test_device(backend), pass, pass == cut_pass);
        }
        check_pass(&self, test_device(backend), last, CUTS);
        varied +=
            kl_rect_pixels(expected->rect) > 2 &&
            memcmp(expected->data, expected->data + 8, kl_pixels_size_bytes(expected) - 8) != 0;
        clear_case(&self);
    }
    /* A flat picture would show little. */
    if (count >= 20 && !g_test_failed())
        g_assert_cmpint(varied, >, count / 2);
}

static gboolean is_opencl(const TestBackend *backend)
{
    return backend->backend.kind == KL_BACKEND_OPENCL;
}

/* The two levels of the CPU together take 10,000 programs in the slow checks, each way. */
static void test_interpreted(const TestBackend *backend, const void *data)
{
    if (is_opencl(backend))
        check_programs(backend, EVERY_PASS, test_is_slow() ? 6 : 1);
    else
        check_programs(backend, INTERPRETED, test_is_slow() ? 5000 : 150);
}

static void test_compiled(const TestBackend *backend, const void *data)
{
    if (is_opencl(backend)) {
        check_programs(backend, COMPILED, test_is_slow() ? 150 : 9);
        return;
    }
    check_programs(backend, COMPILED, test_is_slow() ? 5000 : 90);
    check_programs(backend, EVERY_PASS, test_is_slow() ? 60 : 6);
}

/* A cut far down reads its own rows of a ring, and through a small tensor the top ones too. */
static void test_readers_far_apart(const TestBackend *backend, const void *data)
{
    Case self = { .text =
                      g_strdup("@bounds(input_u8.extent(0), input_u8.extent(1))\n"
                               "def rows |x, y| { i32(input_u8(x, y - 4)) + y }\n"
                               "let row = sampler<rows>(address=.ClampToEdge)\n"
                               "@bounds(3, 2) def corner |x, y| { row(x, y) + row(x + 1, y - 1) }\n"
                               "let first = sampler<corner>(address=.ClampToEdge)\n"
                               "def result_u8 |x, y| { u8(first(x, y) + row(x, y)) }") };
    g_autoptr(KlFilterRef) filter = test_mfg_compile(self.text);

    self.image = test_random_image((KlSize){ 70, 30 }, KL_FORMAT_ALPHA8);
    self.expected =
        render(test_reference(), filter, &self, KL_FORMAT_ALPHA8, self.image->pixels.rect);
    for (int y = 0; y < 26; y++) {
        g_autoptr(KlImage) cut =
            render(test_device(backend), filter, &self, KL_FORMAT_ALPHA8, (KlRect){ 0, y, 70, 4 });

        compare(&self, &cut->pixels, &self.expected->pixels, 0, "cut");
    }
    clear_case(&self);
}

static void test_tiny(const TestBackend *backend, const void *data)
{
    check_programs(backend, COMPILED, is_opencl(backend) ? 1 : 30);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_for_backends("cuts", "readers-far-apart", FALSE, test_readers_far_apart, NULL);
    test_add_for_backends("passes", "random", FALSE, test_interpreted, NULL);
    test_add_for_backends("compiled", "random", FALSE, test_compiled, NULL);
    test_add_for_backends("tiny", "random", FALSE, test_tiny, NULL);
    return g_test_run();
}
