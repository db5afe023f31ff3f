/* The output of `occupancy`. */
#pragma once

#include "model/card.h"
#include "model/occupancy.h"
#include "report/page.h"

/* The card's capability must be one that gw_architecture_of knows. Its name may be empty, and the kernel's registers
 * unknown. */
void gw_write_occupancy_text(const gw_page *page, const gw_card *card, gw_resources kernel);
void gw_write_occupancy_json(FILE *out, const gw_card *card, gw_resources kernel);
