__kernel void Invert(__global unsigned char* pDst, __global unsigned char* pSrc, int nHeight, int nWidth)
{
	int nX = get_global_id(0);
	int nY = get_global_id(1);
	if (nX >= nWidth || nY >= nHeight) return;
	*(pDst + nY * nWidth + nX) = ~*(pSrc + nY * nWidth + nX);
}
