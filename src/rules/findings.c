/* Runs the rules, and prices what they find. */
#include "rules/rule.h"

#include <string.h>

/* In the order of their edits. Overlapping copies comes after the fixes that shorten them, and hides what is left. */
static const gw_rule *const RULES[GW_RULES] = {
    &GW_NEEDLESS_SYNC,         &GW_HIDDEN_SYNC,    &GW_TINY_KERNELS,  &GW_HOST_BOUND,
    &GW_REPEATED_COPY,         &GW_SMALL_COPIES,   &GW_PAGEABLE_COPY, &GW_REPEATED_BUILD,
    &GW_ALLOCATION_CHURN,      &GW_SERIAL_COPIES,  &GW_ASYNC_TIMING,  &GW_WATCHDOG_RISK,
    &GW_EXPOSED_COMMUNICATION, &GW_RANK_IMBALANCE, &GW_IDLE_DEVICE,   &GW_AT_CEILING,
    &GW_BELOW_CEILING,         &GW_SLOW_FP64,      &GW_SMALL_GRID,    &GW_TAIL_WAVE,
    &GW_BAD_BLOCK_SIZE,        &GW_LOW_OCCUPANCY};

/* A replay knows nothing of caches, clocks and other programs, so every range is at least this wide. */
#define LEAST_BELOW 0.90
#define LEAST_ABOVE 1.05

const char *gw_rule_code(uint32_t rule) {
    return RULES[rule]->code;
}

bool gw_is_replayed(uint32_t rule) {
    return RULES[rule]->examine != NULL;
}

uint32_t gw_rule_named(const char *code, size_t length) {
    for (uint32_t i = 0; i < GW_RULES; i++)
        if (strlen(RULES[i]->code) == length && memcmp(RULES[i]->code, code, length) == 0)
            return i;
    return GW_NONE;
}

uint32_t gw_rule_index(const gw_rule *rule) {
    return gw_rule_named(rule->code, strlen(rule->code));
}

typedef struct {
    gw_case subject;
    gw_replay_mode high_mode;
    int64_t high_base;
    bool shares_cores;
} pricer;

static bool describe_sources(const gw_evidence *evidence, gw_case *subject) {
    const gw_trace *trace = evidence->trace;
    gw_source_facts *sources = gw_arena_array(evidence->arena, trace->sources.count, sizeof *sources);
    bool *feeds = gw_arena_array(evidence->arena, trace->threads.count, sizeof *feeds);
    if (!sources || !feeds)
        return false;
    for (uint32_t i = 0; i < trace->sources.count; i++)
        sources[i] = (gw_source_facts){INT64_MAX, INT64_MIN};
    for (uint32_t i = 0; i < evidence->account->device_count; i++) {
        const gw_device_account *account = &evidence->account->devices[i];
        uint32_t source = trace->devices.at[account->device].source;
        sources[source].steady_start = gw_min(sources[source].steady_start, account->steady_start);
        subject->api = trace->sources.at[source].api;
    }
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        const gw_call *call = &trace->calls.at[i];
        gw_source_facts *facts = &sources[gw_thread_source(trace, call->thread)];
        feeds[call->thread] |= call->op_count > 0;
        if (call->kind == GW_CALL_LAUNCH)
            facts->last_launch = gw_max(facts->last_launch, call->start);
    }
    subject->sources = sources;
    subject->feeds = feeds;
    return true;
}

static bool open_pricer(const gw_evidence *evidence, pricer *self) {
    const gw_trace *trace = evidence->trace;
    const gw_account *account = evidence->account;
    *self = (pricer){.subject = {.evidence = evidence,
                                 .trace = trace,
                                 .graph = evidence->replay->graph,
                                 .replay = evidence->replay,
                                 .bound = GW_CENTRAL},
                     .high_mode = GW_REPLAY_OVERLAPPING};
    if (account->device_count == 0 || !describe_sources(evidence, &self->subject))
        return false;
    self->subject.length = evidence->window->length - account->sum.unseen_ns / account->device_count;
    /* Where queues wait for each other in ways that the trace does not spell out, their turns are all that is known. */
    for (uint32_t i = 0; i < trace->calls.count; i++)
        if (trace->calls.at[i].flags & GW_CALL_JOINS)
            self->high_mode = GW_REPLAY_UNTRACED;
    for (uint32_t i = 0; i < account->device_count; i++) {
        const gw_traced_device *device = &trace->devices.at[account->devices[i].device];
        self->high_mode = device->type == GW_DEVICE_CPU ? GW_REPLAY_UNTRACED : self->high_mode;
        self->shares_cores |= device->type == GW_DEVICE_CPU && device->compute_units != 1;
    }
    gw_replay_clear(evidence->replay);
    self->subject.base = gw_replay_run(evidence->replay, GW_REPLAY_UNTRACED);
    self->high_base = gw_replay_run(evidence->replay, self->high_mode);
    return true;
}

/* No fix gains more than the idle time of the busiest device, and what it takes from that device's work. */
static int64_t most_to_gain(const pricer *self) {
    const gw_trace *trace = self->subject.trace;
    const gw_account *account = self->subject.evidence->account;
    int64_t most = self->subject.length;
    for (const gw_device_account *each = account->devices; each < account->devices + account->device_count; each++) {
        const gw_traced_device *device = &trace->devices.at[each->device];
        int64_t gain = self->subject.evidence->window->length - each->time_ns[GW_TIME_KERNEL] -
                       each->time_ns[GW_TIME_COMMUNICATION] - each->time_ns[GW_TIME_COPY];
        for (uint32_t i = device->first_op; i < device->first_op + device->op_count; i++)
            gain = gw_add(gain,
                          gw_min(self->subject.replay->edits[gw_op_end(trace, i)].cut, gw_op_time(&trace->ops.at[i])));
        most = gw_min(most, gain);
    }
    return most;
}

static int64_t replayed_saving(const pricer *self) {
    bool high = self->subject.bound == GW_HIGH;
    int64_t wall = gw_replay_run(self->subject.replay, high ? self->high_mode : GW_REPLAY_UNTRACED);
    return gw_clamp((high ? self->high_base : self->subject.base) - wall, 0, gw_max(0, most_to_gain(self)));
}

static void begin_edits(pricer *self, gw_bound bound, bool worded) {
    gw_replay_clear(self->subject.replay);
    self->subject.bound = bound;
    self->subject.worded = worded;
}

static int64_t price_bound(pricer *self, const gw_rule *rule, gw_bound bound) {
    begin_edits(self, bound, false);
    rule->examine(&self->subject, &(gw_finding){0});
    return replayed_saving(self);
}

static bool examine(pricer *self, uint32_t index, gw_finding *finding) {
    const gw_rule *rule = RULES[index];
    *finding = (gw_finding){.rule = index, .saving_ns = GW_UNKNOWN, .low_ns = GW_UNKNOWN, .high_ns = GW_UNKNOWN};
    begin_edits(self, GW_CENTRAL, true);
    if (!rule->examine(&self->subject, finding))
        return false;
    if (rule->warns || finding->unpriced)
        return true;
    int64_t saving = finding->saving_ns = replayed_saving(self);
    finding->low_ns = gw_min(price_bound(self, rule, GW_LOW), gw_scale(saving, LEAST_BELOW));
    int64_t high = gw_max(price_bound(self, rule, GW_HIGH), gw_scale(saving, LEAST_ABOVE));
    finding->high_ns = gw_max(saving, gw_min(high, most_to_gain(self)));
    self->subject.bound = GW_CENTRAL;
    self->subject.worded = true;
    if (rule->overlaps && self->shares_cores && saving >= self->subject.length / 100) {
        finding->low_ns = 0;
        finding->advice = gw_say(&self->subject, "%s This device is the host's own CPU, so the gain needs a free core.",
                                 finding->advice);
    }
    return true;
}

static void edit_fixes(pricer *self, gw_rule_set rules) {
    begin_edits(self, GW_CENTRAL, false);
    for (uint32_t i = 0; i < GW_RULES; i++)
        if ((rules & 1U << i) && RULES[i]->examine)
            RULES[i]->examine(&self->subject, &(gw_finding){0});
}

static int64_t saving_of(pricer *self, gw_rule_set rules) {
    edit_fixes(self, rules);
    return replayed_saving(self);
}

void gw_edit_fixes(const gw_evidence *evidence, gw_rule_set rules) {
    pricer self;
    if (rules && open_pricer(evidence, &self))
        edit_fixes(&self, rules);
    else
        gw_replay_clear(evidence->replay);
}

int64_t gw_saving_of(const gw_evidence *evidence, gw_rule_set rules) {
    pricer self;
    return open_pricer(evidence, &self) ? saving_of(&self, rules) : GW_UNKNOWN;
}

/* A symptom is much smaller than the first finding, and has nothing left to gain once the others are fixed. */
static void hide_symptoms(pricer *self, gw_findings *findings) {
    for (uint32_t i = findings->shown; i-- > 1;) {
        gw_finding finding = findings->at[i];
        gw_rule_set rules = gw_counted_rules(findings);
        if (!finding.secondary || finding.notable || finding.saving_ns > findings->at[0].saving_ns / 2 ||
            saving_of(self, rules) - saving_of(self, rules & ~(1U << finding.rule)) >= self->subject.length / 50)
            continue;
        finding.shown = false;
        gw_add_finding(findings, &finding);
    }
}

/* Evening out the ranks and speeding all of them up are not replayed together, so the total takes the larger. */
void gw_compare_devices(const gw_evidence *evidence, bool trusted, bool all, gw_findings *findings) {
    if (evidence->account->device_count == 0)
        return;
    gw_case subject = {.evidence = evidence,
                       .trace = evidence->trace,
                       .graph = evidence->replay->graph,
                       .length = evidence->window->length,
                       .worded = true};
    for (uint32_t i = 0; i < GW_RULES; i++) {
        gw_finding finding = {.rule = i};
        if (!RULES[i]->compare || !RULES[i]->compare(&subject, &finding))
            continue;
        finding.shown = all || (finding.shown && trusted);
        finding.guess |= !trusted;
        gw_add_finding(findings, &finding);
        if (finding.shown && !finding.guess)
            findings->total_saving_ns = gw_max(findings->total_saving_ns, finding.saving_ns);
    }
    findings->in_total = gw_counted_rules(findings);
}

void gw_find(const gw_evidence *evidence, bool trusted, bool all, gw_findings *findings) {
    *findings = (gw_findings){.total_saving_ns = GW_UNKNOWN};
    pricer self;
    if (!open_pricer(evidence, &self))
        return;
    for (uint32_t i = 0; i < GW_RULES; i++) {
        gw_finding finding;
        if (!RULES[i]->examine || !examine(&self, i, &finding))
            continue;
        finding.shown = finding.saving_ns >= gw_max(1, self.subject.length / 100);
        if (RULES[i]->conclude)
            RULES[i]->conclude(&self.subject, findings, &finding);
        finding.shown = all || ((finding.shown || finding.notable) && (trusted || RULES[i]->warns));
        finding.guess |= !trusted && !RULES[i]->warns;
        gw_add_finding(findings, &finding);
    }
    if (!all)
        hide_symptoms(&self, findings);
    findings->in_total = gw_counted_rules(findings);
    if (trusted)
        findings->total_saving_ns = saving_of(&self, findings->in_total);
    gw_compare_devices(evidence, trusted, all, findings);
}
