/* The parts of a report that set kernels against the card. */
#pragma once

#include "base/json_write.h"
#include "report/page.h"
#include "report/report.h"

void gw_put_ceiling_table(const gw_page *page, const gw_report *report);

/* Members of a kernel's open object. */
void gw_put_kernel_verdict(gw_json_writer *json, const gw_kernel_total *kernel);

/* A card's name with the origin of its ceilings, and its note. */
void gw_write_card_heading(const gw_page *page, const char *before, const gw_card *card);
void gw_put_card_summary(gw_json_writer *json, const gw_card *card);
