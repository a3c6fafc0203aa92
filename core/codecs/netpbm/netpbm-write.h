/* Writing each kind of Netpbm file, in binary. PBM and PGM fail for a picture that they cannot
 * hold, and PNM is whichever of those two and PPM suits it. */
#pragma once

#include "codecs/codec-private.h"

gboolean kl_netpbm_write_pbm(const KlEncoding *encoding, GError **error);
gboolean kl_netpbm_write_pgm(const KlEncoding *encoding, GError **error);
gboolean kl_netpbm_write_ppm(const KlEncoding *encoding, GError **error);
gboolean kl_netpbm_write_pam(const KlEncoding *encoding, GError **error);
gboolean kl_netpbm_write_pnm(const KlEncoding *encoding, GError **error);
