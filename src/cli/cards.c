#include "cli/cli.h"

#include "report/cards.h"

#include <limits.h>
#include <string.h>

static int cards(const gw_arguments *arguments) {
    /* A name needs no quotes. */
    char name[PATH_MAX] = "";
    for (int i = 0; i < arguments->word_count; i++)
        snprintf(name + strlen(name), sizeof name - strlen(name), "%s%s", i ? " " : "", arguments->words[i]);
    gw_card card;
    gw_output output;
    gw_error error;
    bool named = arguments->word_count;
    if (gw_check_output(arguments, &error) != GW_OK || (named && gw_resolve_card(name, &card, &error) != GW_OK) ||
        gw_output_open(arguments->output, stdout, &output, &error) != GW_OK)
        return gw_fail(&error);
    gw_page page = {output.file, output.colour};
    if (arguments->json)
        gw_write_cards_json(output.file, named ? &card : NULL);
    else if (named)
        gw_write_card_text(&page, &card);
    else
        gw_write_catalogue_text(&page);
    return gw_output_close(&output, &error) == GW_OK ? GW_EXIT_DONE : gw_fail(&error);
}

const gw_verb GW_CARDS = {
    .name = "cards",
    .usage = "[NAME]",
    .summary = "List the catalogue of cards, or show the ceilings of a card, a device, a profile or a trace.",
    .example = "rtx 4090",
    .takes = GW_TAKES_OUTPUT,
    .run = cards,
};
