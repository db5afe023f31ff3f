#include "rules/starvation.h"

#include "base/hash.h"

#include <stdlib.h>

enum { MOST_CPU_LOOKUPS = 20000 };

typedef struct {
    gw_activity activity;
    int64_t longest_ns, gap_end; /* Its longest stretch after which the device works again, and when. */
    uint32_t device;
} host_place;

typedef struct {
    const gw_case *subject;
    const gw_device_account *device;
    gw_tally kinds, places;
    GW_ARRAY(host_place) activities; /* For each row of `places`. */
    int64_t sampled_ns, cpu_ns, lookups;
} starvation;

static void sample_cores(starvation *self, int64_t start, int64_t end) {
    const gw_trace *trace = self->subject->trace;
    bool sampled = false;
    for (uint32_t i = 0; i < trace->processes.count && self->lookups < MOST_CPU_LOOKUPS; i++, self->lookups++) {
        gw_cpu_sample used;
        if (trace->processes.at[i].source != trace->devices.at[self->device->device].source ||
            !gw_cpu_between(trace, i, start, end, &used))
            continue;
        self->cpu_ns = gw_add(self->cpu_ns, gw_max(0, used.user_ns + used.system_ns));
        sampled = true;
    }
    self->sampled_ns += sampled ? end - start : 0;
}

static gw_host_work kind_of(gw_activity activity) {
    return activity.what == GW_DATA_LOADER ? GW_IN_LOADER
           : gw_activity_is_code(activity) ? GW_IN_CODE
                                           : GW_IN_OPERATORS;
}

static void add_idle(void *context, const gw_idle *idle) {
    starvation *self = context;
    int64_t start = gw_max(idle->start, self->device->steady_start), end = gw_min(idle->end, self->device->steady_end);
    int64_t length = idle->kind == GW_TIME_HOST ? gw_window_part(self->subject->evidence->window, start, end) : 0;
    if (length == 0)
        return;
    gw_activity activity = idle->activity;
    gw_tally_add(&self->kinds, (uint64_t)kind_of(activity), length, 0);
    uint64_t key = gw_hash_mix((uintptr_t)activity.what, gw_pair(activity.where, activity.before));
    const gw_traced_device *device = &self->subject->trace->devices.at[self->device->device];
    bool followed = idle->gap_end <= self->subject->trace->ops.at[device->first_op + device->op_count - 1].start;
    host_place place = {activity, followed ? length : 0, idle->gap_end, self->device->device};
    uint32_t row = gw_tally_add(&self->places, key, length, self->activities.count);
    if (row == self->activities.count)
        self->places.ids.exhausted |= !GW_PUSH(self->activities, place);
    else if (row < self->activities.count && place.longest_ns > self->activities.at[row].longest_ns)
        self->activities.at[row] = place;
    if (length >= 500 * GW_US)
        sample_cores(self, start, end);
}

/* Samples say nothing about short gaps, so there only the mean over the steady state is known. */
static const char *cores_words(starvation *self) {
    bool in_gaps = self->sampled_ns >= self->kinds.ns / 2 && self->sampled_ns > 0;
    if (!in_gaps) {
        self->device = self->subject->evidence->account->devices;
        self->sampled_ns = self->cpu_ns = self->lookups = 0;
        sample_cores(self, self->device->steady_start, self->device->steady_end);
    }
    if (self->sampled_ns == 0)
        return "";
    double cores = gw_share(self->cpu_ns, self->sampled_ns);
    return gw_say(self->subject, " %s, %.1f CPU cores are in use%s.", in_gaps ? "Meanwhile" : "Over the steady state",
                  cores, in_gaps && cores < 0.5 ? ", so the host mostly sleeps or waits for input" : "");
}

/* The place with the most time among the activities of one kind. */
static gw_tally_row top_place(const starvation *self, gw_host_work kind) {
    gw_tally_row top = {0};
    for (uint32_t i = 0; i < self->activities.count; i++)
        if (kind_of(self->activities.at[i].activity) == kind && self->places.rows.at[i].ns > top.ns)
            top = self->places.rows.at[i];
    return top;
}

/* One more than the index of the operation that ends the place's longest stretch, or 0. */
static uint32_t op_after(const gw_trace *trace, const host_place *place) {
    const gw_traced_device *device = &trace->devices.at[place->device];
    for (uint32_t i = device->first_op; i < device->first_op + device->op_count; i++)
        if (trace->ops.at[i].start >= place->gap_end)
            return i + 1;
    return 0;
}

static gw_starvation word(starvation *self, gw_host_work kind) {
    const gw_case *subject = self->subject;
    gw_tally_row place = top_place(self, kind);
    gw_activity activity = self->activities.at[place.example].activity;
    const char *what = gw_activity_words(subject->trace, activity, subject->evidence->arena);
    int64_t devices = subject->evidence->account->device_count, idle = self->kinds.ns / devices,
            part = place.ns / devices;
    const char *evidence =
        gw_say(subject, "The device has nothing queued for %s, %s %.100s.%s", gw_time_words(idle).text,
               part >= idle - idle / 50 ? "during" : gw_say(subject, "%s of it during", gw_time_words(part).text), what,
               cores_words(self));
    return (gw_starvation){kind,
                           idle,
                           place.ns / gw_max(place.count, 1),
                           activity.where ? gw_text(subject->trace, activity.where) : NULL,
                           evidence,
                           op_after(subject->trace, &self->activities.at[place.example])};
}

gw_starvation gw_find_starvation(const gw_case *self, gw_host_work preferred) {
    const gw_account *account = self->evidence->account;
    starvation found = {.subject = self};
    for (found.device = account->devices; found.device < account->devices + account->device_count; found.device++)
        gw_walk_idle(self->evidence->causes, found.device->device, add_idle, &found);
    bool has_preferred = gw_map_get(&found.kinds.ids, preferred) != GW_NONE;
    gw_tally_row longest = gw_tally_close(self, &found.kinds);
    gw_starvation result = {.kind = GW_IN_ANYTHING};
    if (found.activities.count && !found.places.ids.exhausted)
        result = word(&found, has_preferred ? preferred : (gw_host_work)longest.key);
    gw_tally_close(self, &found.places);
    free(found.activities.at);
    return result;
}
