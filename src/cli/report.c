#include "cli/cli.h"

#include "report/html/pages.h"

/* A check that cannot be made must not pass. */
static int check_findings(const gw_report *report, gw_rule_set fail_on) {
    for (uint32_t i = 0; i < report->findings.shown; i++)
        if (fail_on & 1U << report->findings.at[i].rule)
            return GW_EXIT_FOUND;
    if (fail_on && !report->verdict)
        return gw_fail(&(gw_error){"--fail-on cannot be checked, because this input gets no verdict"});
    return GW_EXIT_DONE;
}

int gw_print_report(const gw_report *report, gw_drawing *drawing, const gw_arguments *arguments, FILE *otherwise) {
    gw_output output;
    gw_error error;
    if (gw_output_open(arguments->output, otherwise, &output, &error) != GW_OK)
        return gw_fail(&error);
    if (arguments->json)
        gw_write_report_json(report, output.file);
    else if (arguments->html)
        gw_write_report_html(report, &drawing->sketch, output.file);
    else if (arguments->perfetto)
        gw_write_report_perfetto(report, drawing, output.file);
    else
        gw_write_report_text(report, output.colour, output.file);
    bool written = gw_output_close(&output, &error) == GW_OK && gw_drawing_check(drawing, &error) == GW_OK;
    return written ? check_findings(report, arguments->fail_on) : gw_fail(&error);
}

static int report(const gw_arguments *arguments) {
    if (arguments->word_count == 0)
        return gw_misuse(&GW_REPORT, "give a trace or a recording, or - for standard input");
    gw_study study;
    gw_drawing drawing;
    gw_error error;
    if (gw_check_output(arguments, &error) != GW_OK)
        return gw_fail(&error);
    gw_status status = gw_load_drawn((const char *const *)arguments->words, (size_t)arguments->word_count, arguments,
                                     &study, &drawing, &error);
    int exit_status = status == GW_OK ? gw_print_report(&study.report, &drawing, arguments, stdout) : gw_fail(&error);
    gw_study_free(&study);
    gw_drawing_free(&drawing);
    return exit_status;
}

const gw_verb GW_REPORT = {
    .name = "report",
    .usage = "[OPTIONS] PATH...",
    .summary = "Say where the time went in a recording or a trace, and what each change would save.",
    .example = "trace.json.gz --range ProfilerStep#6",
    .takes = GW_TAKES_OUTPUT | GW_TAKES_WINDOW | GW_TAKES_FINDINGS | GW_TAKES_CARD | GW_TAKES_RATES | GW_TAKES_WORK |
             GW_WRITES_HTML | GW_WRITES_PERFETTO,
    .run = report,
};
