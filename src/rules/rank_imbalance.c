/* One rank takes longer over its own work, and the others wait for it. No clocks are compared, only durations. */
#include "rules/rule.h"

#include "base/sort.h"

/* Ranks always differ a little. Below this, and with few exchanges, naming one would be naming noise. */
#define LEAST_SHARE 0.05
enum { LEAST_EXCHANGES = 20 };

typedef struct {
    const gw_case *subject;
    gw_keyed *ranks; /* The account of each rank's busiest device, by the time that it works. */
    uint32_t count;
    bool waits;
} comparison;

static const gw_device_account *account_of(const comparison *self, uint32_t place) {
    return &self->subject->evidence->account->devices[self->ranks[place].index];
}

static const gw_source *source_of(const comparison *self, uint32_t place) {
    const gw_trace *trace = self->subject->trace;
    return &trace->sources.at[trace->devices.at[account_of(self, place)->device].source];
}

static int64_t device_time(const gw_device_account *account) {
    return account->steady_ns[GW_TIME_KERNEL] + account->steady_ns[GW_TIME_COPY];
}

/* Unrelated traces in one folder are no ranks: each must have a number of its own, or take part in collectives. */
static bool gather_ranks(comparison *self) {
    const gw_trace *trace = self->subject->trace;
    const gw_account *account = self->subject->evidence->account;
    gw_map places = {0}, numbers = {0};
    bool related = true;
    for (uint32_t i = 0; i < account->device_count; i++) {
        const gw_device_account *device = &account->devices[i];
        uint32_t source = trace->devices.at[device->device].source, place = gw_map_get(&places, source);
        int64_t rank = trace->sources.at[source].rank;
        self->waits |= gw_own_time(device) < device->steady_length;
        if (place >= self->count) {
            related &= rank == GW_UNKNOWN ? device->exchanges > 0 : !gw_map_seen(&numbers, (uint64_t)rank);
            gw_map_put(&places, source, self->count);
            self->ranks[self->count++].index = i;
        } else if (device_time(device) > device_time(account_of(self, place))) {
            self->ranks[place].index = i;
        }
    }
    bool kept = gw_map_free(&places);
    return gw_map_free(&numbers) && kept && related && self->count > 1;
}

/* Gives how much longer the last rank works than the middle one. */
static int64_t order_by(comparison *self, int64_t (*time)(const gw_device_account *)) {
    for (uint32_t i = 0; i < self->count; i++)
        self->ranks[i].key = time(account_of(self, i));
    self->subject->evidence->arena->exhausted |= !gw_sort_keyed(self->ranks, self->count);
    return self->ranks[self->count - 1].key - self->ranks[(self->count - 1) / 2].key;
}

static const char *name_of(const comparison *self, uint32_t place) {
    const gw_source *source = source_of(self, place);
    return source->rank != GW_UNKNOWN
               ? gw_say(self->subject, "rank %lld", (long long)source->rank)
               : gw_say(self->subject, "device %lld of %s",
                        (long long)self->subject->trace->devices.at[account_of(self, place)->device].ordinal,
                        gw_text(self->subject->trace, source->label));
}

/* Captures that begin and end at different points of the job differ without any imbalance. */
static bool is_doubtful(const comparison *self) {
    const gw_device_account *slow = account_of(self, self->count - 1), *usual = account_of(self, (self->count - 1) / 2);
    if (source_of(self, 0)->whole_run)
        return false;
    bool same_length = gw_share(gw_min(slow->steady_length, usual->steady_length),
                                gw_max(slow->steady_length, usual->steady_length)) > 0.98;
    return self->waits ? usual->exchanges < LEAST_EXCHANGES || !(same_length || slow->exchanges == usual->exchanges)
                       : slow->kernels != usual->kernels && !same_length;
}

static void word(const comparison *self, int64_t excess, gw_finding *finding) {
    const gw_case *subject = self->subject;
    uint32_t last = self->count - 1, middle = last / 2, slow_ones = 0;
    const gw_device_account *slow = account_of(self, last), *usual = account_of(self, middle);
    int64_t more_device = device_time(slow) - device_time(usual);
    double mean = 0;
    for (uint32_t i = 0; i <= last; i++) {
        slow_ones += self->ranks[i].key > self->ranks[last].key - excess / 4;
        mean += (double)self->ranks[i].key / self->count;
    }
    finding->saving_ns = gw_min(excess, subject->length);
    finding->low_ns =
        gw_scale(gw_min(self->ranks[last].key - self->ranks[last - 1].key, self->ranks[last].key - (int64_t)mean), 0.9);
    finding->high_ns = gw_clamp(self->ranks[last].key - self->ranks[0].key,
                                gw_min(gw_scale(excess, 1.05), subject->length), subject->length);
    finding->low_ns = gw_clamp(finding->low_ns, 0, finding->saving_ns);
    finding->guess = is_doubtful(self);
    finding->where = name_of(self, last);
    finding->evidence =
        gw_say(subject,
               "The others wait for %s%s: it works for %s, and the median rank for %s. Most of the difference is %s.%s",
               finding->where, slow_ones > 1 ? gw_say(subject, " and %u more like it", slow_ones - 1) : "",
               gw_time_words(self->ranks[last].key).text, gw_time_words(self->ranks[middle].key).text,
               more_device > excess / 2 ? "on its device" : "on its host",
               finding->guess ? " The captures are short or cover different stretches, so this may be chance." : "");
    finding->advice = more_device > excess / 2 ? "Share the work out evenly. If the shares are equal, check whether "
                                                 "its GPU is shared, throttled or slower."
                                               : "Report on that rank alone to see what its host does: often input, "
                                                 "logging, or a CPU core that it shares.";
}

static bool compare(const gw_case *self, gw_finding *finding) {
    comparison ranks = {
        self, gw_arena_array(self->evidence->arena, self->evidence->account->device_count, sizeof(gw_keyed)), 0, false};
    if (!ranks.ranks || !gather_ranks(&ranks))
        return false;
    int64_t least = gw_scale(self->length, LEAST_SHARE), excess = order_by(&ranks, gw_own_time);
    /* Where the waiting cannot be seen, it passes for host code, and only the devices' own work tells ranks apart. */
    if (!ranks.waits && excess < least)
        excess = order_by(&ranks, device_time);
    if (excess <= 0)
        return false;
    word(&ranks, excess, finding);
    finding->shown = excess >= least;
    return true;
}

const gw_rule GW_RANK_IMBALANCE = {.code = "rank-imbalance", .compare = compare};
