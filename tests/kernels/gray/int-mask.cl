// Uebung 4: Faltung
__kernel void faltung(__global const int *bild, __global int *ergebnis, __constant int *maske,
                      int breite, int hoehe, int teiler)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x == 0 || y == 0 || x >= breite - 1 || y >= hoehe - 1) return;

    int summe = 0;
    for (int i = -1; i <= 1; i++)
        for (int j = -1; j <= 1; j++)
            summe += bild[(y + i) * breite + (x + j)] * maske[(i + 1) * 3 + (j + 1)];
    summe /= teiler;
    ergebnis[y * breite + x] = summe < 0 ? 0 : summe > 255 ? 255 : summe;
}
