// Planes, as CImg stores them. The range is width x height x spectrum.
kernel void shift_planes(global const uchar* A, global uchar* B) {
	int width = get_global_size(0);
	int height = get_global_size(1);
	int plane = width * height;
	int x = get_global_id(0), y = get_global_id(1), c = get_global_id(2);

	B[x + y*width + c*plane] = A[min(x + c, width - 1) + y*width + c*plane];
}
