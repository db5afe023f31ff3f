/* The outputs of --format html. docs/html.md describes them. */
#pragma once

#include "report/diff.h"
#include "report/sketch.h"

void gw_write_report_html(const gw_report *report, const gw_sketch *sketch, FILE *out);
void gw_write_diff_html(const gw_diff *diff, FILE *out);

/* The devices of `probe` share a page, which the first one opens and gw_html_end closes. */
void gw_write_profile_html(FILE *out, size_t index, const gw_device_info *info, const gw_profile *profile,
                           const gw_error *notes, size_t note_count);
