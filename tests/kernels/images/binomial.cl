// 3x3 smoothing. The host creates the sampler with clCreateSampler().
__kernel void smooth3x3(__read_only image2d_t srcImg,
                        __write_only image2d_t dstImg,
                        sampler_t sampler,
                        int width, int height)
{
    const float taps[3] = { 0.25f, 0.5f, 0.25f };
    int2 here = (int2) (get_global_id(0), get_global_id(1));

    if (here.x < width && here.y < height)
    {
        float4 total = (float4)(0.0f, 0.0f, 0.0f, 0.0f);
        for (int j = 0; j < 3; j++)
            for (int i = 0; i < 3; i++)
                total += taps[i] * taps[j] * read_imagef(srcImg, sampler, here + (int2)(i - 1, j - 1));
        write_imagef(dstImg, here, total);
    }
}
