/* What a fix that every part applies saves for the whole job: only as much as the part that then ends last gains. */
#include "report/merge.h"

#include "rules/rule.h"

typedef struct {
    gw_merge *merge;
    int64_t longest, most_own;
    int64_t longest_working; /* What a part without device work lasts beyond this is no gain of the others. */
} job;

/* How much later the part could end, or arrive at each exchange, without holding the job up. */
static int64_t slack_of(const job *self, const gw_merged_part *part) {
    return self->merge->ranks_wait ? self->most_own - part->own_ns : self->longest_working - part->length;
}

/* Hiding communication also hides a part's waiting, which is its slack. */
static int64_t gain_of(const job *self, const gw_merged_part *part, int64_t saving, bool hides_waiting) {
    saving = gw_max(saving, 0);
    return hides_waiting ? gw_max(saving, slack_of(self, part)) : gw_add(saving, slack_of(self, part));
}

/* The words are those of the part that decides the saving if it has the finding, or else of the one that gains most. */
static bool merge_rule(const job *self, uint32_t rule, gw_finding *merged) {
    const gw_merge *merge = self->merge;
    const gw_merged_part *deciding = NULL, *largest = NULL;
    bool hides_waiting = rule == gw_rule_index(&GW_EXPOSED_COMMUNICATION);
    int64_t least[3] = {INT64_MAX, INT64_MAX, INT64_MAX}, best = INT64_MIN;
    for (const gw_merged_part *part = merge->parts.at; part < merge->parts.at + merge->parts.count; part++) {
        const gw_finding *found = gw_finding_of(&part->findings, rule), finding = found ? *found : (gw_finding){0};
        const int64_t savings[3] = {finding.saving_ns, finding.low_ns, finding.high_ns};
        for (int i = 0; i < 3 && part->device_count; i++) {
            int64_t gain = gain_of(self, part, savings[i], hides_waiting);
            if (i == 0 && gain < least[0])
                deciding = finding.shown ? part : NULL;
            least[i] = gw_min(least[i], gain);
        }
        int64_t weight = finding.saving_ns + (finding.shown ? GW_ALL_OF_IT : 0);
        if (found && weight > best) {
            best = weight;
            largest = part;
        }
    }
    if (!largest)
        return false;
    const gw_merged_part *speaker = deciding ? deciding : largest;
    *merged = *gw_finding_of(&speaker->findings, rule);
    merged->part = (uint32_t)(speaker - merge->parts.at);
    if (merge->parts.count > 1)
        merged->evidence = gw_arena_format(&merge->report->arena, "%s: %s", speaker->name, merged->evidence);
    if (merged->saving_ns == GW_UNKNOWN)
        return true;
    merged->saving_ns = gw_min(least[0], self->longest);
    merged->low_ns = gw_min(least[1], gw_scale(merged->saving_ns, 0.9));
    merged->high_ns = gw_clamp(least[2], merged->saving_ns, self->longest);
    merged->shown &= merge->report->options.all || merged->notable || merged->saving_ns >= self->longest / 100;
    return true;
}

static void merge_totals(const job *self) {
    gw_report *report = self->merge->report;
    int64_t total = self->longest, other_host = INT64_MAX;
    for (const gw_merged_part *part = self->merge->parts.at; part < self->merge->parts.at + self->merge->parts.count;
         part++) {
        if (part->device_count == 0)
            continue;
        total = gw_min(total, gain_of(self, part, part->findings.total_saving_ns, false));
        if (part->host_speed_ns != GW_UNKNOWN)
            other_host = gw_min(other_host, part->length - part->host_speed_ns + slack_of(self, part));
    }
    for (const gw_finding *each = report->findings.at; each < report->findings.at + report->findings.shown; each++)
        total = each->guess ? total : gw_max(total, each->saving_ns);
    report->findings.in_total = gw_counted_rules(&report->findings);
    report->findings.total_saving_ns = !report->verdict ? GW_UNKNOWN : report->findings.in_total ? total : 0;
    if (report->verdict && other_host != INT64_MAX)
        report->host_speed_ns = gw_max(0, self->longest - other_host);
}

static int64_t later_end(const job *self, const gw_merged_part *part, int64_t so_far, int64_t own) {
    if (so_far == GW_UNKNOWN || own == GW_UNKNOWN)
        return GW_UNKNOWN;
    return gw_max(so_far, self->longest - part->length + own - slack_of(self, part));
}

/* On another card, too, the job ends with its last part. */
static void merge_prediction(const job *self, size_t target) {
    gw_prediction *all = &self->merge->report->predictions.on[target];
    *all = (gw_prediction){{1, 1, 1}, 1, GW_HELD_BY_HOST, 0};
    for (const gw_merged_part *part = self->merge->parts.at; part < self->merge->parts.at + self->merge->parts.count;
         part++) {
        const gw_prediction *own = &part->predictions[target];
        int64_t before = all->ns[GW_LIKELY];
        if (part->device_count == 0)
            continue;
        for (gw_luck luck = 0; luck <= GW_LIKELY; luck++)
            all->ns[luck] = later_end(self, part, all->ns[luck], own->ns[luck]);
        all->fixed_ns = later_end(self, part, all->fixed_ns, own->fixed_ns);
        if (all->ns[GW_LIKELY] > before)
            all->bottleneck = own->bottleneck, all->bottleneck_share = own->bottleneck_share;
    }
}

void gw_merge_findings(gw_merge *merge) {
    gw_report *report = merge->report;
    job self = {merge, report->window.length, 0, 0};
    for (const gw_merged_part *part = merge->parts.at; part < merge->parts.at + merge->parts.count; part++) {
        self.most_own = gw_max(self.most_own, part->own_ns);
        self.longest_working = gw_max(self.longest_working, part->device_count ? part->length : 0);
    }
    for (uint32_t rule = 0; rule < GW_RULES; rule++) {
        gw_finding finding;
        if (!merge_rule(&self, rule, &finding))
            continue;
        finding.shown &=
            report->verdict || report->options.all || (finding.saving_ns == GW_UNKNOWN && !finding.unpriced);
        if (rule == gw_rule_index(&GW_EXPOSED_COMMUNICATION))
            finding.guess = !report->verdict || !gw_has_all_ranks(&report->evidence);
        gw_add_finding(&report->findings, &finding);
    }
    merge_totals(&self);
    for (size_t target = 0; target < report->options.target_count; target++)
        merge_prediction(&self, target);
    gw_compare_devices(&report->evidence, report->verdict != NULL, report->options.all, &report->findings);
}
