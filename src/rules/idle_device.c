/* A device that does little or nothing while another one works. */
#include "rules/rule.h"

static int64_t work_of(const gw_device_account *account) {
    return account->time_ns[GW_TIME_KERNEL] + account->time_ns[GW_TIME_COPY];
}

static const char *name_of(const gw_case *self, const gw_traced_device *device) {
    const gw_source *source = &self->trace->sources.at[device->source];
    return source->rank == GW_UNKNOWN
               ? gw_say(self, "device %lld", (long long)device->ordinal)
               : gw_say(self, "device %lld of rank %lld", (long long)device->ordinal, (long long)source->rank);
}

/* Traces list every GPU of the machine, so one counts as unused only if the program made a queue on it, or is a rank.
 */
static const char *find_unused(const gw_case *self, int64_t *count) {
    const gw_trace *trace = self->trace;
    const gw_account *account = self->evidence->account;
    const char *name = NULL;
    gw_map seen = {0}, working = {0};
    for (uint32_t i = 0; i < trace->queues.count; i++) {
        const gw_traced_device *device = &trace->devices.at[trace->queues.at[i].device];
        if (device->op_count == 0 && trace->sources.at[device->source].api == GW_API_OPENCL &&
            !gw_map_seen(&seen, trace->queues.at[i].device) && ++*count == 1)
            name = name_of(self, device);
    }
    for (uint32_t i = 0; i < account->device_count; i++)
        gw_map_seen(&working, (uint64_t)trace->sources.at[trace->devices.at[account->devices[i].device].source].rank);
    for (const gw_source *source = trace->sources.at; source < trace->sources.at + trace->sources.count; source++)
        if (source->rank != GW_UNKNOWN && !gw_map_seen(&working, (uint64_t)source->rank) && ++*count == 1)
            name = gw_say(self, "rank %lld", (long long)source->rank);
    self->evidence->arena->exhausted |= !gw_map_free(&seen);
    self->evidence->arena->exhausted |= !gw_map_free(&working);
    return name;
}

/* The time that one process's devices would save by working at once. 0 unless they hardly ever do. */
static int64_t lost_to_turns(const gw_case *self, int64_t sum, int64_t most) {
    if (!self->graph || self->trace->sources.count != 1)
        return 0;
    int64_t busy = 0;
    for (uint32_t i = 0; i < self->evidence->account->device_count; i++)
        busy = gw_add(busy, self->evidence->account->devices[i].busy_ns);
    return self->evidence->causes->busy[0].length >= busy - busy / 20 ? sum - most : 0;
}

static bool are_one_job(const gw_trace *trace) {
    for (uint32_t i = 1; i < trace->sources.count; i++)
        if (trace->sources.at[i].rank == GW_UNKNOWN && trace->sources.at[i].label != trace->sources.at[0].label)
            return false;
    return true;
}

static bool compare(const gw_case *self, gw_finding *finding) {
    const gw_account *account = self->evidence->account;
    const gw_device_account *least = account->devices, *most = account->devices,
                            *end = account->devices + account->device_count;
    int64_t sum = 0, unused = 0;
    for (const gw_device_account *device = account->devices; device < end; device++) {
        least = work_of(device) < work_of(least) ? device : least;
        most = work_of(device) > work_of(most) ? device : most;
        sum = gw_add(sum, work_of(device));
    }
    const char *idle = find_unused(self, &unused), *busiest = name_of(self, &self->trace->devices.at[most->device]);
    int64_t turns = lost_to_turns(self, sum, work_of(most));
    bool uneven = unused || work_of(least) < work_of(most) / 4;
    if ((!uneven && turns == 0) || !are_one_job(self->trace))
        return false;
    finding->guess = true;
    finding->low_ns = 0;
    finding->saving_ns = finding->high_ns =
        gw_min(self->length, uneven ? work_of(most) - sum / gw_max(1, account->device_count + unused) : turns);
    finding->shown = finding->saving_ns >= self->length / 20;
    finding->where = unused ? idle : name_of(self, &self->trace->devices.at[least->device]);
    finding->evidence =
        !uneven
            ? gw_say(self, "The %u devices work for %s in all, but hardly ever at the same time.",
                     account->device_count, gw_time_words(sum).text)
            : gw_say(self, "While %s works for %s, %s %s.", busiest, gw_time_words(work_of(most)).text, finding->where,
                     unused ? "does no device work" : gw_say(self, "works for %s", gw_time_words(work_of(least)).text));
    finding->advice = uneven ? "If the work can be divided, give each device a share by its speed. Check that each "
                               "process or thread selects a device of its own."
                             : "If their work is independent, launch on all of them before you wait for any. If each "
                               "needs the last one's result, pass smaller pieces down the line.";
    return true;
}

const gw_rule GW_IDLE_DEVICE = {.code = "idle-device", .compare = compare};
