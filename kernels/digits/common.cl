/* The numbers of core/digits/digit-image.h, and the way into a KlPaintTarget. */

#define SIDE 28
#define MARGIN 4.0f
#define PEN_WIDTH 2.5f
#define CENTRE 14.5f

size_t target_index(int image, int column, int row)
{
    return ((size_t)image * SIDE + row) * SIDE + column;
}
