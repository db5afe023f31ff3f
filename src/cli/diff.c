#include "cli/cli.h"

#include "report/diff.h"

static gw_status print_diff(gw_report *reports, const gw_arguments *arguments, gw_error *error) {
    gw_diff diff;
    gw_output output;
    gw_status status = gw_diff_make(&reports[GW_BEFORE], &reports[GW_AFTER], &diff, error);
    if (status == GW_OK)
        status = gw_output_open(arguments->output, stdout, &output, error);
    if (status == GW_OK) {
        if (arguments->json)
            gw_write_diff_json(&diff, output.file);
        else
            gw_write_diff_text(&diff, output.colour, output.file);
        status = gw_output_close(&output, error);
    }
    gw_diff_free(&diff);
    return status;
}

static int diff(const gw_arguments *arguments) {
    if (arguments->word_count != 2)
        return gw_misuse(&GW_DIFF, "give two traces or recordings");
    gw_trace traces[2] = {0};
    gw_report reports[2] = {0};
    gw_error error;
    gw_status status = gw_check_output(arguments, &error);
    for (int side = 0; side < 2 && status == GW_OK; side++) {
        status = gw_load((const char *const *)&arguments->words[side], 1, &traces[side], &error);
        if (status != GW_OK)
            break;
        status = gw_report_make(&traces[side], &arguments->report, &reports[side], &error);
        if (status != GW_OK)
            gw_error_prefix(&error, arguments->words[side]);
    }
    if (status == GW_OK)
        status = print_diff(reports, arguments, &error);
    for (int side = 0; side < 2; side++) {
        gw_report_free(&reports[side]);
        gw_trace_free(&traces[side]);
    }
    return status == GW_OK ? GW_EXIT_DONE : gw_fail(&error);
}

const gw_verb GW_DIFF = {
    .name = "diff",
    .usage = "[OPTIONS] BEFORE AFTER",
    .summary = "Compare two runs, and set the predicted saving beside the achieved one.",
    .example = "before after",
    .takes = GW_TAKES_OUTPUT | GW_TAKES_WINDOW,
    .run = diff,
};
