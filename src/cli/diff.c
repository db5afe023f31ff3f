#include "cli/cli.h"

#include "report/html/pages.h"

static gw_status print_diff(gw_study *studies, const gw_arguments *arguments, gw_error *error) {
    gw_diff diff;
    gw_output output;
    gw_status status = gw_diff_make(&studies[GW_BEFORE].report, &studies[GW_AFTER].report, &diff, error);
    if (status == GW_OK)
        status = gw_output_open(arguments->output, stdout, &output, error);
    if (status == GW_OK) {
        if (arguments->json)
            gw_write_diff_json(&diff, output.file);
        else if (arguments->html)
            gw_write_diff_html(&diff, output.file);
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
    gw_study studies[2] = {0};
    gw_error error;
    gw_status status = gw_check_output(arguments, &error);
    for (int side = 0; side < 2 && status == GW_OK; side++) {
        status = gw_load((const char *const *)&arguments->words[side], 1, arguments, &studies[side], &error);
        if (status == GW_ERROR_ARGUMENT)
            gw_error_prefix(&error, arguments->words[side]);
    }
    if (status == GW_OK)
        status = print_diff(studies, arguments, &error);
    gw_study_free(&studies[GW_BEFORE]);
    gw_study_free(&studies[GW_AFTER]);
    return status == GW_OK ? GW_EXIT_DONE : gw_fail(&error);
}

const gw_verb GW_DIFF = {
    .name = "diff",
    .usage = "[OPTIONS] BEFORE AFTER",
    .summary = "Compare two runs, and set the predicted saving beside the achieved one.",
    .example = "before after",
    .takes = GW_TAKES_OUTPUT | GW_TAKES_WINDOW | GW_WRITES_HTML,
    .run = diff,
};
