/* gallery-thumbnails WIDTH HEIGHT: writes the sample picture and then each filter's thumbnail of
 * it, for make.py. Each is a line with its name and size, and then its pixels in KL_FORMAT_DISPLAY.
 */
#include "jobs/thumbnails.h"
#include "image/generate.h"
#include "recipe/presets.h"
#include "recipe/registry.h"

#include <stdio.h>

static gboolean print_image(const char *name, const KlImage *image)
{
    const KlPixels *pixels = &image->pixels;
    gsize rows = pixels->rect.height;

    printf("%s %d %d\n", name, pixels->rect.width, pixels->rect.height);
    return fwrite(pixels->data, kl_pixels_stride_bytes(pixels), rows, stdout) == rows;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;

    KlSize bounds = { (int)g_ascii_strtoll(argv[1], NULL, 10),
                      (int)g_ascii_strtoll(argv[2], NULL, 10) };
    g_autoptr(GError) error = NULL;
    g_autoptr(KlImage) sample = kl_generate_sample(&error);
    g_autoptr(KlImage) plain = sample ? kl_thumbnail_plain(sample, bounds, &error) : NULL;
    g_autoptr(KlRecipe) no_steps = kl_recipe_new();
    g_autoptr(GPtrArray) no_looks = kl_recipe_list_new();
    g_autoptr(GPtrArray) thumbnails =
        plain ? kl_thumbnails_render(sample, no_steps, no_looks, bounds, &error) : NULL;

    if (!thumbnails) {
        g_printerr("%s\n", error->message);
        return 1;
    }

    gboolean written = print_image("original", plain);

    for (guint i = 0; written && i < thumbnails->len; i++)
        written = print_image(kl_offers()[i]->id, thumbnails->pdata[i]);
    return !written;
}
