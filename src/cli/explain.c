#include "cli/cli.h"

#include "report/manual.h"

#include <string.h>

static int explain(const gw_arguments *arguments) {
    const char *code = arguments->words[0];
    if (arguments->word_count > 1)
        return gw_misuse(&GW_EXPLAIN, "give one code");
    if (code && gw_rule_named(code, strlen(code)) == GW_NONE)
        return gw_unknown_code(&GW_EXPLAIN, code, strlen(code));
    gw_output output;
    gw_error error;
    if (gw_output_open(NULL, stdout, &output, &error) != GW_OK)
        return gw_fail(&error);
    if (arguments->json)
        gw_write_manual_json(code, output.file);
    else
        gw_write_manual_text(code, output.colour, output.file);
    return gw_output_close(&output, &error) == GW_OK ? GW_EXIT_DONE : gw_fail(&error);
}

const gw_verb GW_EXPLAIN = {
    .name = "explain",
    .usage = "[CODE]",
    .summary = "Print a finding's manual page, or list the findings.",
    .example = "needless-sync",
    .run = explain,
};
