/* The answer of `estimate`. docs/estimating.md describes it. */
#pragma once

#include "base/units.h"
#include "model/estimate.h"
#include "report/page.h"
#include "report/sentences.h"

void gw_write_estimate_text(const gw_page *page, const gw_question *question, const gw_card *targets, size_t count);
void gw_write_estimate_json(FILE *out, const gw_question *question, const gw_card *targets, size_t count);

gw_sentences gw_estimate_verdict(const gw_question *question, const gw_estimate *estimate);
gw_sentences gw_estimate_verdict_on(const gw_question *question, const gw_estimate_on *on, const gw_card *card);

/* These give "unknown" for a negative amount. */
gw_words gw_duration_words(double ns);
gw_words gw_limit_rate_words(gw_limit limit, double per_s);
