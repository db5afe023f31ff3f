#include "cli/cli.h"

static int estimate(const gw_arguments *arguments) {
    (void)arguments;
    return GW_EXIT_FAILED;
}

const gw_verb GW_ESTIMATE = {
    .name = "estimate",
    .usage = "WORKLOAD --shape S --card CARD [--time TIME] [--on CARD]...",
    .summary = "Set a stopwatch figure against a card's limits, and predict it on other cards.",
    .example = "multiply --shape 6553600 --type f64 --card \"gtx 570\" --time 53us",
    .takes =
        GW_TAKES_OUTPUT | GW_TAKES_CARD | GW_TAKES_RATES | GW_TAKES_WORKLOAD | GW_TAKES_ESTIMATE | GW_TAKES_TARGETS,
    .run = estimate,
};
