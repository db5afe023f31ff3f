#include "report/report.h"

static int64_t length_on(gw_report *report, int64_t base, const gw_card *card, gw_luck luck, gw_rule_set fixes) {
    gw_edit_fixes(&report->evidence, fixes);
    if (!gw_edit_card(&report->replay, &report->window, &report->ratings, card, luck))
        return GW_UNKNOWN;
    return gw_max(1, report->window.length + gw_replay_run(&report->replay, GW_REPLAY_UNTRACED) - base);
}

void gw_predict(gw_report *report) {
    if (report->options.target_count == 0)
        return;
    gw_replay_clear(&report->replay);
    int64_t base = gw_replay_run(&report->replay, GW_REPLAY_UNTRACED);
    report->predictions.footprint = gw_footprint_of(&report->ratings);
    for (size_t i = 0; i < report->options.target_count; i++) {
        const gw_card *card = &report->options.targets[i];
        gw_prediction *own = &report->predictions.on[i];
        own->fixed_ns = length_on(report, base, card, GW_LIKELY, report->findings.in_total);
        for (gw_luck luck = 0; luck <= GW_LIKELY; luck++)
            own->ns[luck] = length_on(report, base, card, luck, 0);
        if (own->ns[GW_LIKELY] == GW_UNKNOWN)
            continue;
        own->bottleneck = gw_bottleneck(&report->replay, &report->window, &report->ratings, card, own->ns[GW_LIKELY],
                                        &own->bottleneck_share);
        /* Even a run that waits for the host changes a little with another card's driver and latencies. */
        int64_t margin = own->ns[GW_LIKELY] == report->window.length && own->ns[GW_AT_BEST] == own->ns[GW_AT_WORST]
                             ? 0
                             : own->ns[GW_LIKELY] / 20;
        own->ns[GW_AT_BEST] = gw_min(own->ns[GW_AT_BEST], own->ns[GW_LIKELY] - margin);
        own->ns[GW_AT_WORST] = gw_max(own->ns[GW_AT_WORST], own->ns[GW_LIKELY] + margin);
        own->fixed_ns = gw_min(own->fixed_ns, own->ns[GW_LIKELY]);
    }
}

static bool has_ceilings(const gw_card *card) {
    return card->memory.origin && card->flops[GW_F32].origin;
}

const char *gw_prediction_fault(gw_report *report) {
    if (!report->verdict)
        return "this input gets no verdict, so nothing can be predicted: `gpuwhy report` says why";
    for (size_t i = 0; i < report->options.target_count; i++) {
        if (!has_ceilings(&report->options.targets[i]))
            return gw_arena_format(&report->arena, "the ceilings of \"%s\" are unknown",
                                   report->options.targets[i].name);
        if (report->predictions.on[i].ns[GW_LIKELY] == GW_UNKNOWN && has_ceilings(&report->card))
            return gw_arena_format(&report->arena,
                                   "a rate that some kernel needs, such as that of FP64, is unknown for \"%s\" or for "
                                   "a device of the trace",
                                   report->options.targets[i].name);
        if (report->predictions.on[i].ns[GW_LIKELY] == GW_UNKNOWN)
            return "the ceilings of the device that made this trace are unknown. Name it with --card, give --peak and "
                   "--bandwidth, or run `gpuwhy probe` on it";
    }
    return NULL;
}
