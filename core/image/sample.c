/* The sample picture. Lengths are in units of its height, with y growing downward. */
#include "base/parallel.h"
#include "image/generate.h"

#include <math.h>

enum {
    WIDTH = 2400,
    HEIGHT = 1600,
    RIDGES = 5,
    SHORE_ROW = 1100
};

#define PIXEL (1.0f / HEIGHT)
#define SHORE (SHORE_ROW * PIXEL)
#define SUN_X 0.93f
#define SUN_Y 0.385f

typedef float Colour __attribute__((vector_size(16)));

typedef struct {
    KlPixels pixels;
    float ridge_y[RIDGES][WIDTH]; /* far to near */
    float bank_y[WIDTH];
} Scene;

static float unit(float value)
{
    return CLAMP(value, 0.0f, 1.0f);
}

static Colour mix(Colour a, Colour b, float amount)
{
    return a + (b - a) * unit(amount);
}

static float random_at(int a, int b)
{
    return (float)(kl_hash(a, b) >> 8) / (1 << 24);
}

/* Smooth noise from 0 to 1 that changes about once per unit of @x. */
static float noise(float x, int seed)
{
    int cell = (int)(x + 1000) - 1000;
    float t = x - (float)cell;

    t = t * t * (3 - 2 * t);
    return random_at(cell, seed) * (1 - t) + random_at(cell + 1, seed) * t;
}

/* Sharp peaks, with ever finer ones on their slopes. */
static float peaks(float x, int seed)
{
    float sum = 0;
    float weight = 0.5f;

    for (int octave = 0; octave < 7; octave++) {
        sum += weight * (1 - fabsf(2 * noise(x, seed * 8 + octave) - 1));
        x *= 2.13f;
        weight *= 0.46f;
    }
    return sum;
}

static Colour sky(int column, int row)
{
    static const Colour stops[] = {
        { 22, 28, 78 }, { 62, 52, 128 }, { 168, 78, 142 }, { 250, 130, 112 }, { 255, 204, 130 },
    };
    float x = (float)column * PIXEL;
    float y = (float)row * PIXEL;
    float along = MIN(y / 0.5f * 4, 3.999f);
    float sun = sqrtf((x - SUN_X) * (x - SUN_X) + (y - SUN_Y) * (y - SUN_Y));
    Colour colour = mix(stops[(int)along], stops[(int)along + 1], along - (float)(int)along);
    float star = random_at(column / 3, row / 3 + 5000);

    if (star > 0.9975f)
        colour = mix(colour, (Colour){ 255, 255, 255 }, (star - 0.9975f) * 400 * (1 - y * 3.5f));
    colour = mix(colour, (Colour){ 255, 214, 150 }, 0.8f / (1 + sun * sun * 70));
    return mix(colour, (Colour){ 255, 248, 222 }, (0.062f - sun) / PIXEL);
}

static Colour land(const Scene *scene, int column, int row)
{
    static const Colour rock[RIDGES] = {
        { 196, 104, 132 }, { 146, 76, 130 }, { 98, 56, 116 }, { 60, 42, 96 }, { 32, 28, 70 },
    };
    float y = (float)row * PIXEL;
    int ridge = RIDGES - 1;

    /* Only the nearest ridge that covers the pixel, and those in front of it, can be seen. */
    while (ridge >= 0 && y < scene->ridge_y[ridge][column] + PIXEL)
        ridge--;

    Colour colour = ridge < 0 ? sky(column, row) : rock[ridge];

    for (int i = MAX(ridge, 0); i < RIDGES; i++) {
        float depth = y - scene->ridge_y[i][column];
        float mist = (y - 0.40f - 0.05f * (float)i) * 2.4f;

        colour = mix(colour, mix(rock[i], (Colour){ 246, 150, 140 }, mist), depth / PIXEL);
    }
    return colour;
}

static Colour lake(const Scene *scene, int column, int row)
{
    float x = (float)column * PIXEL;
    float depth = (float)row * PIXEL - SHORE;
    int wave = (int)(sqrtf(depth) * 230);
    float ripple = noise(x * 5 / (depth + 0.08f), wave) - 0.5f;
    int mirror_column = column + (int)(ripple * depth * 110);
    int mirror_row = SHORE_ROW - (int)((depth * 1.25f + ripple * depth * 0.10f) * HEIGHT);
    Colour colour = land(scene, CLAMP(mirror_column, 0, WIDTH - 1), MAX(mirror_row, 0));

    /* Water darkens toward us, but glare stays bright. */
    return mix(colour, (Colour){ 26, 30, 84 },
               (0.24f + depth * 0.9f) * (1 - unit((colour[1] - 120) / 110)));
}

/* How much of the pixel the dark near bank and its pines cover. */
static float foreground(const Scene *scene, int column, int row)
{
    static const struct {
        float x, top;
    } pines[] = {
        { 0.045f, 0.36f }, { 0.135f, 0.25f }, { 0.235f, 0.47f }, { 0.315f, 0.62f },
        { 0.385f, 0.75f }, { 1.385f, 0.70f }, { 1.455f, 0.56f },
    };
    float x = (float)column * PIXEL;
    float y = (float)row * PIXEL;
    float cover = (y - scene->bank_y[column]) / PIXEL;

    for (int i = 0; i < (int)G_N_ELEMENTS(pines); i++) {
        float across = fabsf(x - pines[i].x);
        float down = y - pines[i].top;

        if (down < 0 || across > down * 0.2f)
            continue;

        /* Boughs droop away from the trunk, and each has its own length. */
        float tier = sqrtf(MAX(down - across * 0.45f, 0.0f)) * 34;
        float length = 0.6f + 0.4f * random_at((int)tier, 2 * i + (x > pines[i].x));
        float reach = down * 0.19f * length * (0.35f + 0.65f * (tier - (float)(int)tier));

        cover = MAX(cover, (reach * (0.85f + 0.15f * noise(y * 500, i)) - across) / PIXEL);
    }
    return cover;
}

static void paint_row(int row, void *data)
{
    const Scene *scene = data;
    guint8 *out = kl_pixels_at(&scene->pixels, 0, row);

    for (int column = 0; column < WIDTH; column++, out += 4) {
        Colour colour = row < SHORE_ROW ? land(scene, column, row) : lake(scene, column, row);
        float dither = random_at(column, row); /* so that the sky shows no bands */

        colour = mix(colour, (Colour){ 12, 14, 36 }, foreground(scene, column, row));
        for (int c = 0; c < 3; c++)
            out[c] = (guint8)MIN(colour[c] + dither, 255.0f);
        out[3] = 255;
    }
}

KlImage *kl_generate_sample(GError **error)
{
    KlImage *image = kl_image_new(WIDTH, HEIGHT, KL_FORMAT_OPAQUE8, error);
    g_autofree Scene *scene = g_new(Scene, 1);

    if (!image)
        return NULL;
    scene->pixels = image->pixels;
    for (int column = 0; column < WIDTH; column++) {
        float x = (float)column * PIXEL;
        float valley = unit(0.45f + fabsf(x - SUN_X) * 1.3f);

        for (int i = 0; i < RIDGES; i++) {
            float near = (float)i;

            scene->ridge_y[i][column] =
                0.52f + 0.042f * near -
                (0.26f - 0.042f * near) * valley * peaks(x * (2.2f + 0.5f * near), i + 3);
        }
        scene->bank_y[column] =
            1.07f - 0.32f * (x - 0.88f) * (x - 0.88f) - 0.03f * peaks(x * 9, RIDGES + 3);
    }
    kl_parallel_for(HEIGHT, paint_row, scene);
    return image;
}
