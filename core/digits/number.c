#include "digits/number.h"

char kl_digit_symbol(int digit)
{
    return (char)(digit == KL_NO_DIGIT ? '?' : '0' + digit);
}

char *kl_number_text(const KlNumber *self)
{
    char text[KL_MAX_PLACES + 1] = "";

    for (int i = 0; i < self->count; i++) {
        if (self->places[i].prediction.digit == KL_NO_DIGIT)
            return NULL;
        text[i] = kl_digit_symbol(self->places[i].prediction.digit);
    }
    return self->count > 0 ? g_strdup(text) : NULL;
}
