/* Horizontal difference, centred on mid grey */
__kernel void dx(__read_only image2d_t a, __write_only image2d_t b)
{
	const sampler_t s = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
	int x = get_global_id(0), y = get_global_id(1);
	int4 d = read_imagei(a, s, (int2)(x + 1, y)) - read_imagei(a, s, (int2)(x - 1, y));
	int4 o = clamp(d + 128, 0, 255);
	o.w = 255;
	write_imagei(b, (int2)(x, y), o);
}
