#include "report/diff.h"

#include "base/hash.h"
#include "base/sort.h"

#include <stdlib.h>
#include <string.h>

static int64_t per_unit(const gw_diff *diff, int side, int64_t amount) {
    return diff->per_step && amount != GW_UNKNOWN ? amount / diff->reports[side]->totals.steps : amount;
}

static int64_t per_device(const gw_diff *diff, int side, int64_t amount) {
    return per_unit(diff, side, amount / diff->reports[side]->account.device_count);
}

static bool add_kernels(gw_diff *diff, int side, gw_map *ids) {
    const gw_report *report = diff->reports[side];
    for (uint32_t i = 0; i < report->totals.kernels.count; i++) {
        const gw_kernel_total *kernel = &report->totals.kernels.at[i];
        const char *name = gw_text(report->trace, kernel->name);
        uint64_t key = gw_hash(name, strlen(name), 0);
        uint32_t index = gw_map_get(ids, key);
        if (index >= diff->kernels.count) {
            if (!GW_PUSH(diff->kernels, (gw_diff_row){.name = name}))
                return false;
            gw_map_put(ids, key, index = diff->kernels.count - 1);
        }
        diff->kernels.at[index].ns[side] = per_device(diff, side, kernel->total_ns);
        diff->kernels.at[index].count[side] = kernel->count;
    }
    return true;
}

static int64_t largest_change(const void *item) {
    const gw_diff_row *row = item;
    return -llabs(row->ns[GW_AFTER] - row->ns[GW_BEFORE]);
}

static const char *status_of(const gw_diff_finding *row) {
    if (!row->found[GW_BEFORE] || !row->found[GW_AFTER])
        return row->found[GW_AFTER] ? "new" : "fixed";
    bool shrank = row->saving_ns[GW_BEFORE] > 0 && row->saving_ns[GW_AFTER] < row->saving_ns[GW_BEFORE] / 2;
    return shrank ? "mostly fixed" : "remains";
}

/* Gives the rules whose findings went away, or lost most of their saving. */
static gw_rule_set compare_findings(gw_diff *diff) {
    gw_rule_set fixed = 0, listed = 0;
    for (int side = 0; side < 2; side++) {
        const gw_findings *findings = &diff->reports[side]->findings;
        for (const gw_finding *each = findings->at; each < findings->at + findings->shown; each++) {
            if (listed & 1U << each->rule)
                continue;
            listed |= 1U << each->rule;
            gw_diff_finding *row = &diff->findings[diff->finding_count++];
            row->rule = each->rule;
            for (int run = 0; run < 2; run++) {
                const gw_finding *finding = gw_finding_of(&diff->reports[run]->findings, each->rule);
                row->found[run] = finding && finding->shown;
                row->saving_ns[run] = row->found[run] ? per_unit(diff, run, finding->saving_ns) : GW_UNKNOWN;
            }
            /* A run that gets no verdict gets no findings either, which says nothing about a fix. */
            row->status = diff->reports[!side]->verdict ? status_of(row) : "unknown";
            if (strstr(row->status, "fixed") && (diff->reports[GW_BEFORE]->findings.in_total & 1U << each->rule))
                fixed |= 1U << each->rule;
        }
    }
    return fixed;
}

/* A merged report can no longer be replayed, so there the largest of the fixes stands for them all. */
static int64_t predict(gw_report *before, gw_rule_set fixed) {
    const gw_findings *findings = &before->findings;
    int64_t saving = !before->merged               ? gw_saving_of(&before->evidence, fixed)
                     : fixed == findings->in_total ? findings->total_saving_ns
                                                   : 0;
    for (const gw_finding *finding = findings->at; finding < findings->at + findings->shown; finding++)
        saving = fixed & 1U << finding->rule ? gw_max(saving, finding->saving_ns) : saving;
    return saving;
}

static void check_likeness(gw_diff *diff) {
    const gw_report *before = diff->reports[GW_BEFORE], *after = diff->reports[GW_AFTER];
    const char *names[2];
    for (int side = 0; side < 2; side++) {
        const gw_trace *trace = diff->reports[side]->trace;
        names[side] = gw_text(trace, trace->devices.at[diff->reports[side]->account.devices[0].device].name);
    }
    if (strcmp(names[0], names[1]) != 0 || before->account.device_count != after->account.device_count)
        diff->warnings[diff->warning_count++] = "The runs used different devices.";
    if (!before->complete || !after->complete)
        diff->warnings[diff->warning_count++] = "At least one of the runs is incomplete: see its own report.";
    if (!diff->per_step && !(before->trace->sources.at[0].whole_run && after->trace->sources.at[0].whole_run))
        diff->warnings[diff->warning_count++] =
            "There are no steps to compare by, so the times are comparable only if both cover the same work.";
    int64_t startup = llabs(diff->startup_ns[GW_BEFORE] - diff->startup_ns[GW_AFTER]);
    if (startup > llabs(diff->achieved_ns) / 4 && startup > diff->wall_ns[GW_BEFORE] / 20)
        diff->warnings[diff->warning_count++] =
            "Much of the difference lies in start-up, which may only mean that a driver's cache was cold in one run.";
}

gw_status gw_diff_make(gw_report *before, gw_report *after, gw_diff *diff, gw_error *error) {
    *diff = (gw_diff){.reports = {before, after}, .per_step = before->totals.steps && after->totals.steps};
    gw_map ids = {0};
    bool ok = true;
    for (int side = 0; side < 2; side++)
        if (diff->reports[side]->account.device_count == 0)
            return GW_FAIL(error, GW_ERROR_FORMAT, "%s holds no device work, so there is nothing to compare",
                           gw_text(diff->reports[side]->trace, diff->reports[side]->trace->title));
    for (int side = 0; side < 2; side++) {
        const gw_report *report = diff->reports[side];
        diff->wall_ns[side] = diff->per_step ? report->totals.step_ns : report->window.length;
        diff->startup_ns[side] = per_device(diff, side, report->account.sum.startup_ns);
        for (gw_time_kind kind = 0; kind < GW_TIME_KINDS; kind++)
            diff->categories[kind].ns[side] = per_device(diff, side, report->account.sum.time_ns[kind]);
        ok = ok && add_kernels(diff, side, &ids);
    }
    diff->achieved_ns = diff->wall_ns[GW_BEFORE] - diff->wall_ns[GW_AFTER];
    gw_rule_set fixed = compare_findings(diff);
    diff->predicted_ns = fixed ? per_unit(diff, GW_BEFORE, predict(before, fixed)) : GW_UNKNOWN;
    int64_t kernels = before->account.sum.kernels;
    diff->cut_alike = !diff->per_step && !before->trace->sources.at[0].whole_run &&
                      llabs(diff->achieved_ns) <= diff->wall_ns[GW_BEFORE] / 100 &&
                      llabs(after->account.sum.kernels - kernels) > kernels / 50;
    check_likeness(diff);
    ok = gw_map_free(&ids) && ok && !before->arena.exhausted &&
         gw_sort(diff->kernels.at, diff->kernels.count, sizeof(gw_diff_row), (gw_key_of[]){largest_change, NULL}, NULL);
    return ok ? GW_OK : GW_NO_MEMORY(error);
}

void gw_diff_free(gw_diff *diff) {
    free(diff->kernels.at);
}
