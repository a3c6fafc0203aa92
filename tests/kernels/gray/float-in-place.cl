kernel void contrast(global float *data, float gain)
{
    int i = get_global_id(0);
    data[i] = clamp((data[i] - 0.5f) * gain + 0.5f, 0.0f, 1.0f);
}
