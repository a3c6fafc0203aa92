/* Paste and drop, which both offer the same kinds of data, as a stream. */
#pragma once

#include "window/open/opener.h"

void kl_transfer_paste(KlOpener *opener);

/* Anywhere on the window of @opener. */
void kl_transfer_accept_drops(KlOpener *opener);
