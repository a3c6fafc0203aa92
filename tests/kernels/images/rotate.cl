__constant sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE;

__kernel void turn(__read_only image2d_t inputImage, __write_only image2d_t outputImage,
                   int imageWidth, int imageHeight, float theta)
{
    int x = get_global_id(0), y = get_global_id(1);
    float2 middle = (float2)(imageWidth, imageHeight) / 2.0f;
    float2 d = (float2)(x, y) - middle;
    float c = cos(theta), s = sin(theta);
    float2 from = middle + (float2)(d.x * c - d.y * s, d.x * s + d.y * c);
    write_imagef(outputImage, (int2)(x, y), read_imagef(inputImage, sampler, from));
}
