/* The one sentence that a report opens with, or the reason why there is none. */
#include "report/report.h"

#include "base/units.h"

#define KEPT_BUSY 0.85
#define MOSTLY_BUSY 0.65
#define TOO_UNCERTAIN 0.30

typedef struct {
    gw_report *report;
    const int64_t *time_ns;
    int64_t length; /* The time that the input covers, over all devices. */
    const char *subject, *is, *waits, *time;
} judge;

static gw_words percent(const judge *self, int64_t ns) {
    return gw_percent_words(gw_share(ns, self->length));
}

static void choose_subject(judge *self) {
    const gw_report *report = self->report;
    bool gpu = true, several = report->account.device_count > 1;
    for (uint32_t i = 0; i < report->account.device_count; i++)
        gpu &= report->trace->devices.at[report->account.devices[i].device].type == GW_DEVICE_GPU;
    self->subject = several ? (gpu ? "the GPUs" : "the devices") : (gpu ? "the GPU" : "the device");
    self->is = several ? "are" : "is";
    self->waits = several ? "wait" : "waits";
}

static gw_time_kind main_loss(const int64_t *time_ns) {
    gw_time_kind worst = GW_TIME_COMMUNICATION;
    for (gw_time_kind kind = worst; kind < GW_TIME_UNEXPLAINED; kind++)
        if (time_ns[kind] > time_ns[worst])
            worst = kind;
    return worst;
}

static bool mostly(const judge *self, gw_time_kind kind, const char *what) {
    const gw_account *account = &self->report->account;
    for (uint32_t i = 0; i < account->groups.count; i++)
        if (account->groups.at[i].kind == kind && account->groups.at[i].activity.what == what)
            return account->groups.at[i].total_ns > self->time_ns[kind] / 2;
    return false;
}

static const char *loss_words(const judge *self, gw_time_kind loss) {
    static const char *const words[GW_TIME_KINDS] = {[GW_TIME_COMMUNICATION] = "communication",
                                                     [GW_TIME_COPY] = "copies",
                                                     [GW_TIME_SETUP] = "set-up (contexts, builds and module loads)",
                                                     [GW_TIME_ALLOCATION] = "allocations and releases",
                                                     [GW_TIME_LAUNCH] = "launches",
                                                     [GW_TIME_SYNC] = "the host to return from waits",
                                                     [GW_TIME_HOST] = "the host",
                                                     [GW_TIME_TRACER] = "the profiler"};
    if (mostly(self, loss, GW_DATA_LOADER))
        return GW_DATA_LOADER;
    if (loss == GW_TIME_SYNC && self->report->account.sum.message_ns > self->time_ns[loss] / 2)
        return "other ranks";
    if (loss == GW_TIME_COPY && self->report->totals.copies.count &&
        self->report->totals.copies.at[0].kind == GW_OP_FILL)
        return "fills and copies";
    int64_t host = self->time_ns[GW_TIME_HOST], launch = self->time_ns[GW_TIME_LAUNCH];
    if ((loss == GW_TIME_HOST || loss == GW_TIME_LAUNCH) && gw_min(host, launch) > gw_max(host, launch) / 10 &&
        launch > self->length / 20 && host > self->length / 20)
        return loss == GW_TIME_HOST ? "host code and launches" : "launches and host code";
    return words[loss];
}

static const char *clause(const judge *self) {
    gw_arena *arena = &self->report->arena;
    double kernels = gw_share(self->time_ns[GW_TIME_KERNEL], self->length);
    gw_words ran = percent(self, self->time_ns[GW_TIME_KERNEL]);
    gw_time_kind loss = main_loss(self->time_ns);
    if (kernels >= KEPT_BUSY)
        return gw_arena_format(arena, "%s %s kept busy: kernels ran %s of %s", self->subject, self->is, ran.text,
                               self->time);
    if (self->time_ns[loss] == 0)
        return gw_arena_format(arena, "kernels ran %s of %s, and the cause of the rest is unknown", ran.text,
                               self->time);
    if (kernels >= MOSTLY_BUSY && !mostly(self, loss, GW_DATA_LOADER))
        return gw_arena_format(arena, "%s %s mostly busy: kernels ran %s of %s, and the largest wait is for %s",
                               self->subject, self->is, ran.text, self->time, loss_words(self, loss));
    return gw_arena_format(arena, "%s %s for %s: kernels ran %s of %s", self->subject, self->waits,
                           loss_words(self, loss), ran.text, self->time);
}

static const char *sentence(judge *self) {
    const gw_device_account *sum = &self->report->account.sum;
    gw_arena *arena = &self->report->arena;
    self->report->healthy = gw_share(self->time_ns[GW_TIME_KERNEL], self->length) >= KEPT_BUSY;
    self->report->healthy_once_started = gw_share(sum->steady_ns[GW_TIME_KERNEL], sum->steady_length) >= KEPT_BUSY;
    if (sum->steady_length > self->length / 2 || sum->steady_length == 0) {
        const char *text = clause(self);
        return *text ? gw_arena_format(arena, "%c%s.", *text - 'a' + 'A', text + 1) : text;
    }
    gw_words startup = percent(self, sum->startup_ns);
    judge steady = *self;
    steady.time_ns = sum->steady_ns;
    steady.length = sum->steady_length;
    if (sum->startup_ns >= self->length / 2)
        return gw_arena_format(arena, "Start-up takes %s of the run; after it, %s.", startup.text, clause(&steady));
    return gw_arena_format(arena,
                           "Start-up and the time after the last device work take %s of the run; between them, %s.",
                           percent(self, self->length - sum->steady_length).text, clause(&steady));
}

static void warn_about_unseen(gw_report *report, int64_t whole) {
    for (uint32_t i = 0; i < report->account.groups.count; i++) {
        const gw_gap_group *group = &report->account.groups.at[i];
        if (group->note == GW_IDLE_UNSEEN && group->total_ns > whole / 20)
            gw_report_warn(report,
                           "%s of the time belongs to %s. It is counted as unexplained, and left out of the verdict.",
                           gw_percent_words(gw_share(group->total_ns, whole)).text, group->activity.what);
    }
}

/* A recording counts what it loses, so there a long wait for nothing is the driver's or the scheduler's doing. */
static void warn_about_suspects(gw_report *report, int64_t whole) {
    bool recorded = report->trace->sources.at[0].whole_run;
    for (uint32_t i = 0; i < report->account.groups.count; i++) {
        const gw_gap_group *group = &report->account.groups.at[i];
        if (group->note != GW_IDLE_SUSPECT || group->total_ns < whole / 20)
            continue;
        gw_report_warn(report, "%s went to %s, with almost no device work recorded under it. %s",
                       gw_time_words(group->total_ns).text, group->activity.what,
                       recorded ? "Another program may have held the device or the CPU, or the driver was busy."
                                : "Work may be missing from the trace, or another process held the device.");
        report->complete &= recorded;
    }
}

void gw_give_verdict(gw_report *report) {
    const gw_account *account = &report->account;
    if (account->device_count == 0) {
        bool recorded = report->trace->sources.count && report->trace->sources.at[0].whole_run;
        bool pytorch = report->trace->sources.count && report->trace->sources.at[0].api == GW_API_PYTORCH;
        if (!recorded || report->warnings.count == 0)
            gw_report_warn(report, "The trace holds no device work, so nothing can be said about the GPU.%s",
                           pytorch ? " If the program used one, profile it with ProfilerActivity.CUDA." : "");
        return;
    }
    int64_t whole = 0;
    for (int kind = 0; kind < GW_TIME_KINDS; kind++)
        whole = gw_add(whole, account->sum.time_ns[kind]);
    warn_about_unseen(report, whole);
    warn_about_suspects(report, whole);
    judge self = {.report = report, .time_ns = account->sum.time_ns, .length = whole - account->sum.unseen_ns};
    int64_t unexplained = self.time_ns[GW_TIME_UNEXPLAINED] - account->sum.unseen_ns;
    choose_subject(&self);
    self.time = account->sum.unseen_ns > whole / 200 ? "the time that the trace covers" : "the time";
    if (report->totals.kernels.count + report->totals.copies.count == 0)
        gw_report_warn(report, "No device work falls in this window.");
    if (self.length == 0)
        gw_report_warn(report, "No verdict is given: the input covers no time here.");
    else if (gw_share(unexplained, self.length) >= TOO_UNCERTAIN && unexplained > self.time_ns[main_loss(self.time_ns)])
        gw_report_warn(report, "No verdict is given: %s of the time is unexplained.", percent(&self, unexplained).text);
    else
        report->verdict = sentence(&self);
}
