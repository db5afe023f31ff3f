#include "analyze/account.h"

#include "base/hash.h"
#include "base/sort.h"

#include <stdlib.h>

static const struct {
    const char *key, *label;
} NAMES[GW_TIME_KINDS] = {{"kernel", "kernels"},        {"communication", "communication"},
                          {"copy", "copies"},           {"setup", "set-up"},
                          {"allocation", "allocation"}, {"launch", "launching"},
                          {"sync", "after waits"},      {"host", "host code"},
                          {"tracer", "tracing"},        {"unexplained", "unexplained"}};

const char *gw_time_key(gw_time_kind kind) {
    return NAMES[kind].key;
}
const char *gw_time_label(gw_time_kind kind) {
    return NAMES[kind].label;
}

typedef struct {
    uint32_t group;
    gw_name where;
    int64_t total_ns;
} place_total;

typedef struct {
    const gw_trace *trace;
    const gw_window *window;
    gw_account *account;
    gw_device_account *device;
    gw_map group_ids, place_ids;
    GW_ARRAY(place_total) places;
    bool exhausted;
} accountant;

typedef struct {
    int64_t origin, last_op_start;
    int64_t setup_ns, best_score, end;
} startup_search;

/* Start-up lasts as long as one-off set-up keeps taking more than a quarter of the time. */
static void look_for_startup(void *context, const gw_idle *idle) {
    startup_search *search = context;
    if (idle->kind == GW_TIME_SETUP && idle->note == GW_IDLE_PLAIN)
        search->setup_ns += idle->end - idle->start;
    if (idle->end != idle->gap_end || idle->end > search->last_op_start)
        return;
    int64_t score = search->setup_ns - (idle->end - search->origin) / 4;
    if (idle->end <= search->end || score > search->best_score) {
        search->best_score = score;
        search->end = gw_max(search->end, idle->end);
    }
}

static void find_steady_state(const gw_causes *causes, gw_device_account *account, int64_t last_end) {
    const gw_trace *trace = causes->trace;
    const gw_traced_device *device = &trace->devices.at[account->device];
    const gw_source *source = &trace->sources.at[device->source];
    const gw_op *ops = &trace->ops.at[device->first_op];
    startup_search search = {.origin = source->start,
                             .last_op_start = ops[device->op_count - 1].start,
                             .end = source->whole_run ? ops[0].start : source->start};
    gw_walk_idle(causes, account->device, look_for_startup, &search);
    account->steady_start = search.end;
    account->steady_end = source->whole_run ? last_end : source->end;
}

static int64_t steady_part(const accountant *self, int64_t start, int64_t end) {
    return gw_window_part(self->window, gw_max(start, self->device->steady_start),
                          gw_min(end, self->device->steady_end));
}

/* Adds the union of the operations of `kind` and the kinds before it, less what those have been given. */
static void add_busy_time(accountant *self, gw_time_kind kind, gw_op_kind last_op_kind) {
    const gw_traced_device *device = &self->trace->devices.at[self->device->device];
    gw_device_account *account = self->device;
    int64_t covered = 0;
    account->busy_ns = 0;
    for (uint32_t i = device->first_op; i < device->first_op + device->op_count; i++) {
        const gw_op *op = &self->trace->ops.at[i];
        if (op->kind > last_op_kind || op->end <= covered)
            continue;
        int64_t start = gw_max(op->start, covered);
        account->busy_ns += op->end - start;
        account->time_ns[kind] += gw_window_part(self->window, start, op->end);
        account->steady_ns[kind] += steady_part(self, start, op->end);
        covered = op->end;
    }
    for (gw_time_kind earlier = GW_TIME_KERNEL; earlier < kind; earlier++) {
        account->time_ns[kind] -= account->time_ns[earlier];
        account->steady_ns[kind] -= account->steady_ns[earlier];
    }
}

static void add_to_place(accountant *self, uint32_t group, gw_name where, int64_t length) {
    uint32_t index = gw_map_get(&self->place_ids, gw_pair(group, where));
    if (index != GW_NONE)
        self->places.at[index].total_ns = gw_add(self->places.at[index].total_ns, length);
    else if (GW_PUSH(self->places, (place_total){group, where, length}))
        gw_map_put(&self->place_ids, gw_pair(group, where), self->places.count - 1);
    else
        self->exhausted = true;
}

/* Calls and operators are grouped by name. Other host code has only its place to tell it apart. */
uint64_t gw_group_key(gw_time_kind kind, gw_idle_note note, gw_activity activity) {
    gw_name where = gw_activity_is_code(activity) ? activity.where : 0;
    return gw_hash_mix(gw_hash_mix((uintptr_t)activity.what, gw_pair(kind, note == GW_IDLE_SUSPECT)),
                       gw_pair(where, activity.before));
}

static void add_to_group(accountant *self, const gw_idle *idle, int64_t length) {
    gw_activity activity = idle->activity;
    uint64_t key = gw_group_key(idle->kind, idle->note, activity);
    uint32_t index = gw_map_get(&self->group_ids, key);
    if (index == GW_NONE) {
        activity.where = 0;
        if (!GW_PUSH(self->account->groups,
                     (gw_gap_group){.kind = idle->kind, .note = idle->note, .activity = activity})) {
            self->exhausted = true;
            return;
        }
        gw_map_put(&self->group_ids, key, index = self->account->groups.count - 1);
    }
    gw_gap_group *group = &self->account->groups.at[index];
    bool same_gap = group->gaps && group->last_gap_end == idle->gap_end;
    group->gaps += !same_gap;
    group->last_gap_ns = length + (same_gap ? group->last_gap_ns : 0);
    group->last_gap_end = idle->gap_end;
    group->longest_ns = gw_max(group->longest_ns, group->last_gap_ns);
    group->total_ns = gw_add(group->total_ns, length);
    if (idle->activity.where)
        add_to_place(self, index, idle->activity.where, length);
}

static void add_idle_time(void *context, const gw_idle *idle) {
    accountant *self = context;
    int64_t length = gw_window_part(self->window, idle->start, idle->end);
    if (length == 0)
        return;
    self->device->time_ns[idle->kind] += length;
    self->device->steady_ns[idle->kind] += steady_part(self, idle->start, idle->end);
    self->device->unseen_ns += idle->note == GW_IDLE_UNSEEN ? length : 0;
    if (idle->activity.what == GW_OTHER_RANKS) {
        self->device->message_ns += steady_part(self, idle->start, idle->end);
        self->device->exchanges++;
    }
    add_to_group(self, idle, length);
}

static void account_for_device(accountant *self, const gw_causes *causes) {
    gw_device_account *account = self->device;
    const gw_traced_device *device = &self->trace->devices.at[account->device];
    const gw_op *ops = &self->trace->ops.at[device->first_op];
    int64_t last_end = 0;
    for (uint32_t i = 0; i < device->op_count; i++) {
        account->kernels += gw_is_kernel(&ops[i]);
        account->exchanges += ops[i].kind == GW_OP_COMMUNICATION;
        last_end = gw_max(last_end, ops[i].end);
    }
    account->span_ns = last_end - ops[0].start;
    find_steady_state(causes, account, last_end);
    account->startup_ns =
        gw_window_part(self->window, self->trace->sources.at[device->source].start, account->steady_start);
    account->steady_length = steady_part(self, 0, self->trace->wall);
    add_busy_time(self, GW_TIME_KERNEL, GW_OP_KERNEL);
    add_busy_time(self, GW_TIME_COMMUNICATION, GW_OP_COMMUNICATION);
    add_busy_time(self, GW_TIME_COPY, GW_OP_FILL);
    gw_walk_idle(causes, account->device, add_idle_time, self);
}

void gw_account_include(gw_device_account *sum, const gw_device_account *device) {
    sum->filled_ns = gw_add_known(sum->filled_ns, device->filled_ns);
    for (int kind = 0; kind < GW_TIME_KINDS; kind++) {
        sum->time_ns[kind] = gw_add(sum->time_ns[kind], device->time_ns[kind]);
        sum->steady_ns[kind] = gw_add(sum->steady_ns[kind], device->steady_ns[kind]);
    }
    sum->message_ns = gw_add(sum->message_ns, device->message_ns);
    sum->kernels += device->kernels;
    sum->unseen_ns = gw_add(sum->unseen_ns, device->unseen_ns);
    sum->startup_ns = gw_add(sum->startup_ns, device->startup_ns);
    sum->steady_length = gw_add(sum->steady_length, device->steady_length);
}

static int64_t largest_group(const void *item) {
    return -((const gw_gap_group *)item)->total_ns;
}

bool gw_account_sort(gw_account *account) {
    return gw_sort(account->groups.at, account->groups.count, sizeof(gw_gap_group), (gw_key_of[]){largest_group, NULL},
                   NULL);
}

bool gw_account_make(const gw_causes *causes, const gw_window *window, gw_arena *arena, gw_account *account) {
    const gw_trace *trace = causes->trace;
    *account = (gw_account){.devices = gw_arena_array(arena, trace->devices.count, sizeof *account->devices)};
    accountant self = {.trace = trace, .window = window, .account = account, .exhausted = !account->devices};
    for (uint32_t i = 0; i < trace->devices.count && account->devices; i++) {
        if (trace->devices.at[i].op_count == 0)
            continue;
        self.device = &account->devices[account->device_count++];
        self.device->device = i;
        account_for_device(&self, causes);
        gw_account_include(&account->sum, self.device);
    }
    for (uint32_t i = 0; i < self.places.count; i++) {
        gw_gap_group *group = &account->groups.at[self.places.at[i].group];
        if (self.places.at[i].total_ns > group->total_ns / 2)
            group->activity.where = self.places.at[i].where;
    }
    free(self.places.at);
    self.exhausted |= !gw_map_free(&self.group_ids);
    self.exhausted |= !gw_map_free(&self.place_ids);
    return !self.exhausted && gw_account_sort(account);
}

void gw_account_free(gw_account *account) {
    free(account->groups.at);
}
