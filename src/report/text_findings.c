#include "report/text_findings.h"

#include "base/text.h"
#include "base/units.h"
#include "rules/rule.h"

enum { IN_FULL = 3, CODE_WIDTH = 17, SAVING_WIDTH = 38 };

static void word_saving(const gw_report *report, const gw_finding *finding, char *text, size_t size) {
    if (finding->saving_ns == GW_UNKNOWN)
        snprintf(text, size, "%s",
                 finding->unpriced                                ? "the saving is unknown"
                 : finding->rule == gw_rule_index(&GW_AT_CEILING) ? "nothing to gain by tuning"
                                                                  : "a warning, with no saving");
    else if (finding->high_ns < report->window.length / 1000)
        snprintf(text, size, "saves next to nothing");
    else
        snprintf(text, size, "%s %s (%s to %s)", finding->guess ? "may save" : "saves",
                 gw_time_words(finding->saving_ns).text, finding->low_ns ? gw_time_words(finding->low_ns).text : "0",
                 gw_time_words(finding->high_ns).text);
}

static void put_finding(const gw_page *page, const gw_report *report, uint32_t place, bool in_full) {
    const gw_finding *finding = &report->findings.at[place];
    char saving[200];
    word_saving(report, finding, saving, sizeof saving);
    gw_page_style(page, GW_STYLE_STRONG);
    int used = fprintf(page->out, "%u. %-*s ", place + 1, CODE_WIDTH - 1, gw_rule_code(finding->rule));
    gw_page_style(page, GW_STYLE_PLAIN);
    if (finding->where)
        gw_page_left(page, saving, (size_t)(3 + CODE_WIDTH + SAVING_WIDTH - used));
    else
        fputs(saving, page->out);
    gw_page_last(page, finding->where, GW_PAGE_WIDTH - CODE_WIDTH - SAVING_WIDTH - 5);
    if (!in_full)
        return;
    gw_page_paragraph(page, GW_STYLE_PLAIN, 3, finding->evidence);
    gw_page_paragraph(page, GW_STYLE_PLAIN, 3, finding->advice);
}

void gw_put_findings(const gw_page *page, const gw_report *report) {
    if (report->findings.shown)
        fputc('\n', page->out);
    for (uint32_t i = 0; i < report->findings.shown; i++)
        put_finding(page, report, i, i < IN_FULL || report->options.all || report->findings.at[i].notable);
}

void gw_put_further_reading(const gw_page *page, const gw_report *report) {
    const gw_findings *findings = &report->findings;
    if (findings->count == 0 || !report->verdict)
        return;
    fputc('\n', page->out);
    gw_page_style(page, GW_STYLE_FAINT);
    if (findings->shown)
        fprintf(page->out, "More: gpuwhy explain %s%s", gw_rule_code(findings->at[0].rule),
                findings->shown < findings->count ? "   " : "");
    if (findings->shown < findings->count)
        fprintf(page->out, "(--all adds %s)", gw_counted(findings->count - findings->shown, "minor note").text);
    gw_page_style(page, GW_STYLE_PLAIN);
    fputc('\n', page->out);
}
