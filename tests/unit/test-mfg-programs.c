/* Whole MFG filters, each laid out in another style, against the same idea written plainly in C. */
#include "mfg-support.h"

#include <math.h>

typedef struct {
    const char *text;
    int (*channel)(const KlImage *image, int x, int y, int c);
    double tolerance;
} Program;

static int nearest(const KlImage *image, int x, int y, int c)
{
    return ((const guint8 *)kl_pixels_nearest(&image->pixels, x, y))[c];
}

static const char weighted_median[] =
    "@title \"Weighted median\"\n"
    "\n"
    "def weight by [[1, 2, 1],\n"
    "               [2, 4, 2],\n"
    "               [1, 2, 1]]\n"
    "let half = (weight.sum |_, _, w| { w }) / 2\n"
    "let source = sampler<input_u8>(address=.ClampToEdge)\n"
    "\n"
    "def result_u8 |x, y|\n"
    "{\n"
    "\t@bounds(256, 4)\n"
    "\tdef counts |level, channel| { 0 }\n"
    "\n"
    "\tweight.for_each |i, j, w|\n"
    "\t{\n"
    "\t\tlet [b, g, r, a] = source(*[x, y] + [i, j] - 1)\n"
    "\t\tmut! counts(b, 0) += w\n"
    "\t\tmut! counts(g, 1) += w   # green\n"
    "\t\tmut!counts(r, 2)+=w\n"
    "\t\tmut! counts(a, 3) +=\n"
    "\t\t\tw\n"
    "\t}\n"
    "\tmut! trans<counts>.cumsum!(dim=0)\n"
    "\tdef median by reduce<counts>.find_first_index(dim=0) |_, _, n| { n > half }\n"
    "\tu8[median(0), median(1),\n"
    "\t   median(2), median(3)]\n"
    "}";

static int weighted_median_channel(const KlImage *image, int x, int y, int c)
{
    for (int level = 0;; level++) {
        int weight = 0;

        for (int i = 0; i < 9; i++) {
            if (nearest(image, x + i % 3 - 1, y + i / 3 - 1, c) <= level)
                weight += (i % 3 == 1 ? 2 : 1) * (i / 3 == 1 ? 2 : 1);
        }
        if (weight > 8)
            return level;
    }
}

static const char kuwahara[] =
    "@param_i32 size( SLIDER , label = \"Size\" , min = 1 , max = 9 , init = 2 )\n"
    "let source = sampler< input_u8 >( address = .ClampToEdge )\n"
    "let area = (size+1)^2\n"
    "fn quarter |corner: i32v2| {\n"
    "  let sums = rsum(0..<size+1, 0..<size+1) |i, j| {\n"
    "    let c = corner + [i, j]\n"
    "            |> source(*[0, 0] + else(...))\n"
    "            |> i32(...)\n"
    "    [*c, c.y^2]\n"
    "  }\n"
    "  [*sums.xyzw/area, sums.4*area -\n"
    "                    sums.y^2]\n"
    "}\n"
    "def result_u8 |x,y| {\n"
    "  let best = reduce(init=[*vec4(0), 0x7fffffff], 0..<2, 0..<2) |i,j,best| {\n"
    "    let next = quarter([x,y]-size*[i,j])\n"
    "    ifel(next.4<best.4,\n"
    "         next, ...)\n"
    "    # The first of equals wins.\n"
    "    else(best)\n"
    "  }\n"
    "  u8(...)\n"
    "    best.xyzw\n"
    "}\n";

static int kuwahara_channel(const KlImage *image, int x, int y, int c)
{
    int least = G_MAXINT, mean = 0;

    for (int quarter = 0; quarter < 4; quarter++) {
        int sum = 0, greens = 0, squares = 0;

        for (int i = 0; i < 9; i++) {
            int u = x - quarter % 2 * 2 + i % 3, v = y - quarter / 2 * 2 + i / 3;
            int green = nearest(image, u, v, 1);

            sum += nearest(image, u, v, c);
            greens += green;
            squares += green * green;
        }
        if (9 * squares - greens * greens < least) {
            least = 9 * squares - greens * greens;
            mean = sum / 9;
        }
    }
    return mean;
}

static const char summed_area[] =
    "let [W, H] = input_u8.extent()\n"
    "@bounds(W, H) def along |x, y| { rsum(0..<x + 1) |i| { u32(input_u8(i, y)) } }\n"
    "@bounds(*along.extent()) def table |x, y| { rsum(0..<y + 1) |j| { along(x, j) } }\n"
    "let sums = sampler<table>(address=.ClampToBorderValue, border_value=vec4(0u))\n"
    "def result_u8 |x, y| { let [x0, y0] = max([x, y] - 3, [-1, -1]) let [x1, y1] =\n"
    "min([x, y] + 2, [W, H] - 1) let n = u32((x1 - x0) * (y1 - y0)) sums(x1, y1) \\\n"
    "- sums(x0, y1) - sums(x1, y0) + sums(x0, y0) |> else(...) / n |> u8(...) }\n";

static int summed_area_channel(const KlImage *image, int x, int y, int c)
{
    KlRect square = kl_rect_intersect((KlRect){ x - 2, y - 2, 5, 5 }, image->pixels.rect);
    int area = square.width * square.height, sum = 0;

    g_assert_cmpint(area, >, 0);
    for (int i = 0; i < area; i++)
        sum += test_channel(image, square.x + i % square.width, square.y + i / square.width, c);
    return sum / area;
}

static const char gradient_noise[] =
    "@param_f32 cell(SLIDER, init=8)\n"
    "let TURN = 6.2831853\n"
    "\n"
    "fn hash |p: u32v2| {\n"
    "  let h = p.x * 0x9e3779b1u + p.y * 0x85ebca6bu\n"
    "  xor(h, h >> 15) * 0x2c1b3c6du\n"
    "}\n"
    "\n"
    "fn slope |corner: f32v2, p: f32v2| {\n"
    "  let angle = corner\n"
    "    |> u32(...)\n"
    "    |> hash(...) >> 24\n"
    "    |> f32(...) * TURN / 256\n"
    "  [cos(angle), sin(angle)] |> dot(p - corner, ...)\n"
    "}\n"
    "\n"
    "fn noise |p: f32v2| {\n"
    "  let [o, f] = [0.0, 1.0]\n"
    "  let i = floor(p)\n"
    "  let t = smoothstep(o, f, fract(p))\n"
    "  mix(\n"
    "    mix(slope(i, p), slope(i + [f, o], p), t.x),\n"
    "    mix(slope(i + [o, f], p), slope(i + 1, p), t.x),\n"
    "    t.y\n"
    "  )\n"
    "}\n"
    "\n"
    "def result_u8 |x, y| {\n"
    "  let v = rsum(0..<3) |octave| { noise(f32[x, y] * (1 << octave) / cell) * 0.5^octave }\n"
    "  [*vec3(0.5 + v / 2), 1.0] |> to_u8color(...)\n"
    "}\n";

static int gradient_noise_channel(const KlImage *image, int x, int y, int c)
{
    double sum = 0;

    for (int i = 0; i < 3 * 4; i++) {
        int octave = i / 4;
        double u = ldexp(x, octave - 3), v = ldexp(y, octave - 3);
        guint32 column = (guint32)u + i % 2, row = (guint32)v + i / 2 % 2;
        guint32 hash = column * 0x9e3779b1U + row * 0x85ebca6bU;
        double angle = ((hash ^ hash >> 15) * 0x2c1b3c6dU >> 24) * G_PI / 128;
        double s = 1 - fabs(u - column), t = 1 - fabs(v - row);

        sum += ldexp((u - column) * cos(angle) + (v - row) * sin(angle), -octave) * s * s *
               (3 - 2 * s) * t * t * (3 - 2 * t);
    }
    return c == 3 ? 255 : (int)(255 * CLAMP(0.5 + sum / 2, 0, 1));
}

static void test_program(const TestBackend *backend, const void *data)
{
    const Program *program = data;
    g_autoptr(KlImage) image = test_random_image((KlSize){ 23, 9 }, KL_FORMAT_ALPHA8);
    g_autoptr(KlImage) result = test_mfg_run(test_device(backend), program->text, image, NULL);

    for (int i = 0; i < 23 * 9 * 4; i++) {
        int x = i / 4 % 23, y = i / 4 / 23, c = i % 4;

        g_assert_cmpfloat_with_epsilon(test_channel(result, x, y, c),
                                       program->channel(image, x, y, c), program->tolerance + 0.5);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_for_backends("tiny", "weighted-median", TRUE, test_program,
                          &(Program){ weighted_median, weighted_median_channel });
    test_add_for_backends("tiny", "kuwahara", TRUE, test_program,
                          &(Program){ kuwahara, kuwahara_channel });
    test_add_for_backends("tiny", "summed-area", TRUE, test_program,
                          &(Program){ summed_area, summed_area_channel });
    test_add_for_backends("tiny", "gradient-noise", TRUE, test_program,
                          &(Program){ gradient_noise, gradient_noise_channel, 1 });
    return g_test_run();
}
