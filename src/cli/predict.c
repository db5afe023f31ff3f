#include "cli/cli.h"

static gw_status print_prediction(gw_study *study, const gw_arguments *arguments, gw_error *error) {
    const char *fault = gw_prediction_fault(&study->report);
    gw_output output;
    if (fault)
        return GW_FAIL(error, GW_ERROR_FORMAT, "%s", fault);
    if (gw_output_open(arguments->output, stdout, &output, error) != GW_OK)
        return GW_ERROR_IO;
    if (arguments->json)
        gw_write_prediction_json(&study->report, output.file);
    else
        gw_write_prediction_text(&study->report, output.colour, output.file);
    return gw_output_close(&output, error);
}

static int predict(const gw_arguments *arguments) {
    if (arguments->word_count == 0 || arguments->targets.count == 0)
        return gw_misuse(&GW_PREDICT, "give a trace or a recording, and a card with --on");
    gw_study study = {0};
    gw_error error;
    gw_status status = gw_check_output(arguments, &error);
    if (status == GW_OK)
        status =
            gw_load((const char *const *)arguments->words, (size_t)arguments->word_count, arguments, &study, &error);
    if (status == GW_OK)
        status = print_prediction(&study, arguments, &error);
    gw_study_free(&study);
    return status == GW_OK ? GW_EXIT_DONE : gw_fail(&error);
}

const gw_verb GW_PREDICT = {
    .name = "predict",
    .usage = "[OPTIONS] PATH... --on CARD...",
    .summary = "Replay a recording or a trace on other cards, as it is and with its findings fixed.",
    .example = "trace.json.gz --on h100 --on \"rtx 4090\"",
    .takes = GW_TAKES_OUTPUT | GW_TAKES_WINDOW | GW_TAKES_CARD | GW_TAKES_RATES | GW_TAKES_WORK | GW_TAKES_TARGETS,
    .run = predict,
};
