__kernel void
maskedAverage(__global uint * output, __global uint * input, __global float * mask,
              const uint2 imageSize, const uint2 maskSize)
{
    uint tid = get_global_id(0);
    int x = tid % imageSize.x;
    int y = tid / imageSize.x;
    float total = 0;

    for(uint j = 0; j < maskSize.y; ++j)
        for(uint i = 0; i < maskSize.x; ++i)
        {
            int sx = clamp(x + (int)i - (int)(maskSize.x / 2), 0, (int)imageSize.x - 1);
            int sy = clamp(y + (int)j - (int)(maskSize.y / 2), 0, (int)imageSize.y - 1);
            total += (float)input[sy * imageSize.x + sx] * mask[j * maskSize.x + i];
        }
    output[tid] = (uint)(total + 0.5f);
}
