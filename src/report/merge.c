#include "report/merge.h"

#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"

#include <stdlib.h>

enum { MOST_WARNINGS = 40 };

void gw_merge_open(gw_merge *merge, gw_trace *trace, gw_report *report, const gw_report_options *options) {
    *merge = (gw_merge){.trace = trace, .report = report};
    *report =
        (gw_report){.trace = trace, .options = *options, .host_speed_ns = GW_UNKNOWN, .complete = true, .merged = true};
    report->totals.step_ns = GW_UNKNOWN;
    report->predictions.footprint = (gw_footprint){GW_UNKNOWN, 0};
    report->ratings.stated_seen = gw_arena_array(&report->arena, options->rating.work_count, sizeof(bool));
    trace->exhausted |= !report->ratings.stated_seen;
}

static const char *kept(gw_merge *merge, const char *text) {
    return text ? gw_arena_copy(&merge->report->arena, text, strlen(text)) : NULL;
}

static void add_devices(gw_merge *merge, const gw_report *part, gw_merged_part *summary) {
    gw_trace *trace = merge->trace;
    uint32_t first_source = trace->sources.count;
    for (uint32_t i = 0; i < part->trace->sources.count; i++) {
        gw_source source = part->trace->sources.at[i];
        source.label = gw_merged_name(merge, part, source.label);
        GW_TRACE_ADD(trace, sources, source);
    }
    summary->own_ns = gw_most_own_time(&part->account);
    summary->first_device = merge->devices.count;
    for (uint32_t i = 0; i < part->account.device_count && !trace->exhausted; i++) {
        gw_device_account account = part->account.devices[i];
        gw_traced_device device = part->trace->devices.at[account.device];
        device.name = gw_merged_name(merge, part, device.name);
        device.driver = gw_merged_name(merge, part, device.driver);
        device.source += first_source;
        device.first_op = device.op_count = 0;
        account.device = GW_TRACE_ADD(trace, devices, device);
        trace->exhausted |= !GW_PUSH(merge->devices, account);
        merge->ranks_wait |= gw_own_time(&account) < account.steady_length;
    }
    summary->device_count = merge->devices.count - summary->first_device;
}

static void add_group(gw_merge *merge, gw_gap_group group) {
    gw_account *account = &merge->report->account;
    uint64_t key = gw_group_key(group.kind, group.note, group.activity);
    uint32_t index = gw_map_get(&merge->groups, key);
    if (index >= account->groups.count) {
        merge->trace->exhausted |= !GW_PUSH(account->groups, group);
        gw_map_put(&merge->groups, key, account->groups.count - 1);
        return;
    }
    gw_gap_group *known = &account->groups.at[index];
    known->activity.where = known->activity.where == group.activity.where ? group.activity.where : 0;
    known->total_ns = gw_add(known->total_ns, group.total_ns);
    known->gaps += group.gaps;
    known->longest_ns = gw_max(known->longest_ns, group.longest_ns);
}

static void add_groups(gw_merge *merge, const gw_report *part) {
    for (uint32_t i = 0; i < part->account.groups.count; i++) {
        gw_gap_group group = part->account.groups.at[i];
        gw_activity *activity = &group.activity;
        /* These are told apart by their addresses, and belong to no trace. */
        bool constant = gw_activity_is_code(*activity) || activity->what == GW_DATA_LOADER ||
                        activity->what == GW_OTHER_RANKS || activity->what == GW_UNCOVERED;
        if (!constant)
            activity->what = gw_text(merge->trace, gw_intern_text(&merge->trace->names, activity->what));
        activity->where = gw_merged_name(merge, part, activity->where);
        activity->before = gw_merged_name(merge, part, activity->before);
        add_group(merge, group);
    }
}

/* A warning that many ranks share is given once. */
static void add_warnings(gw_merge *merge, const gw_report *part, const char *name, const char *label) {
    for (uint32_t i = 0; i < part->trace->warnings.count; i++) {
        const char *text = gw_text(part->trace, part->trace->warnings.at[i]);
        bool labelled = gw_starts_with(text, label);
        const char *rest = text + (labelled ? strlen(label) : 0);
        if (gw_map_seen(&merge->warnings, gw_hash(rest, strlen(rest), 0)) ||
            merge->trace->warnings.count >= MOST_WARNINGS)
            merge->unlisted_warnings++;
        else
            gw_trace_warn(merge->trace, "%s%s%s", labelled ? "" : name, labelled ? "" : ": ", text);
    }
}

static void add_ratings(gw_merge *merge, const gw_report *part, gw_merged_part *summary) {
    gw_report *report = merge->report;
    gw_footprint *all = &report->predictions.footprint, own = part->predictions.footprint;
    size_t targets = report->options.target_count;
    if (merge->devices.count == 0)
        report->card = part->card;
    if (*part->ratings.warning.message)
        report->ratings.warning = part->ratings.warning;
    for (size_t i = 0; i < report->options.rating.work_count && report->ratings.stated_seen; i++)
        report->ratings.stated_seen[i] |= part->ratings.stated_seen[i];
    if (part->account.device_count)
        *all = (gw_footprint){gw_max(all->least, own.least),
                              own.most < 0 || all->most < 0 ? GW_UNKNOWN : gw_max(all->most, own.most)};
    if ((summary->predictions = gw_arena_array(&report->arena, targets, sizeof *summary->predictions)))
        memcpy(summary->predictions, part->predictions.on, targets * sizeof *summary->predictions);
    merge->trace->exhausted |= !summary->predictions;
}

void gw_merge_add(gw_merge *merge, const gw_report *part, const char *label) {
    gw_report *report = merge->report;
    int64_t rank = part->trace->sources.count == 1 ? part->trace->sources.at[0].rank : GW_UNKNOWN;
    gw_merged_part summary = {
        .length = part->window.length, .host_speed_ns = part->host_speed_ns, .findings = part->findings};
    summary.name =
        rank != GW_UNKNOWN ? gw_arena_format(&report->arena, "Rank %lld", (long long)rank) : kept(merge, label);
    for (gw_finding *finding = summary.findings.at; finding < summary.findings.at + summary.findings.count; finding++) {
        finding->where = kept(merge, finding->where);
        finding->evidence = kept(merge, finding->evidence);
        finding->advice = kept(merge, finding->advice);
    }
    add_ratings(merge, part, &summary);
    add_devices(merge, part, &summary);
    add_groups(merge, part);
    add_warnings(merge, part, summary.name, label);
    gw_merge_totals(merge, part);
    merge->trace->exhausted |= !GW_PUSH(merge->parts, summary);
    merge->trace->wall = gw_max(merge->trace->wall, part->trace->wall);
    if (!merge->trace->title)
        merge->trace->title = gw_merged_name(merge, part, part->trace->title);
    report->complete &= part->complete;
    report->window.length = gw_max(report->window.length, part->window.length);
    report->replay_ns = gw_max(report->replay_ns, part->replay_ns);
    report->event_spacing_ns = report->event_spacing_ns ? report->event_spacing_ns : part->event_spacing_ns;
}

/* A part that is shorter than the longest says nothing about the rest of the time. */
static bool even_out_accounts(gw_merge *merge) {
    gw_account *account = &merge->report->account;
    account->devices = gw_arena_array(&merge->report->arena, merge->devices.count, sizeof *account->devices);
    for (const gw_merged_part *part = merge->parts.at; account->devices && part < merge->parts.at + merge->parts.count;
         part++) {
        int64_t missing = merge->report->window.length - part->length;
        for (uint32_t i = 0; i < part->device_count; i++) {
            gw_device_account *device = &account->devices[account->device_count++];
            *device = merge->devices.at[part->first_device + i];
            device->time_ns[GW_TIME_UNEXPLAINED] += missing;
            device->unseen_ns += missing;
            gw_account_include(&account->sum, device);
            if (missing)
                add_group(merge,
                          (gw_gap_group){
                              GW_TIME_UNEXPLAINED, GW_IDLE_UNSEEN, {.what = GW_UNCOVERED}, missing, 1, missing, 0, 0});
        }
    }
    return account->devices && gw_account_sort(account);
}

bool gw_merge_close(gw_merge *merge) {
    gw_trace *trace = merge->trace;
    gw_report *report = merge->report;
    report->complete &= !trace->incomplete;
    if (merge->unlisted_warnings)
        gw_trace_warn(trace, "%s from the other inputs, alike or further, %s left out.",
                      gw_counted(merge->unlisted_warnings, "warning").text,
                      merge->unlisted_warnings == 1 ? "is" : "are");
    bool ok = merge->parts.count && !trace->exhausted && even_out_accounts(merge) && gw_totals_sort(&report->totals) &&
              gw_report_judge(report);
    if (ok) {
        gw_merge_findings(merge);
        gw_give_outlook(report);
    }
    gw_map *maps[] = {&merge->groups, &merge->kernels, &merge->warnings};
    for (size_t i = 0; i < GW_COUNT(maps); i++)
        ok &= gw_map_free(maps[i]);
    free(merge->parts.at);
    free(merge->devices.at);
    return ok && !trace->exhausted && !trace->names.arena.exhausted && !report->arena.exhausted;
}
