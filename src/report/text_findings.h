#pragma once

#include "report/page.h"
#include "report/report.h"

/* The ranked findings, and where to read more. */
void gw_put_findings(const gw_page *page, const gw_report *report);
void gw_put_further_reading(const gw_page *page, const gw_report *report);
