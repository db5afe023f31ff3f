/* Collectives and messages during which the device computes nothing. */
#include "rules/rule.h"

typedef struct {
    const gw_case *subject;
    gw_tally places;  /* By the name of a kernel or a call; the example is a place. */
    double share;     /* Of the exposed time, that computing could hide. */
    uint32_t example; /* As in a finding: the first collective that is exposed. */
} search;

/* The time in a collective that the kernels just before and after it do not cover. */
static void hide_collectives(search *self, const gw_traced_device *device) {
    const gw_case *subject = self->subject;
    const gw_op *ops = subject->trace->ops.at, *end = ops + device->first_op + device->op_count;
    int64_t covered = INT64_MIN;
    for (const gw_op *op = ops + device->first_op; op < end; op++) {
        const gw_call *call = op->call == GW_NONE ? NULL : &subject->trace->calls.at[op->call];
        int64_t exposed = 0, from = gw_max(covered, op->start);
        bool counts = op->kind == GW_OP_COMMUNICATION && call && gw_is_steady(subject, call);
        for (const gw_op *beside = op + 1; counts && beside < end && beside->start < op->end && from < op->end;
             beside++) {
            exposed += beside->kind == GW_OP_KERNEL ? gw_max(0, beside->start - from) : 0;
            from = beside->kind == GW_OP_KERNEL ? gw_max(from, beside->end) : from;
        }
        exposed += counts ? gw_max(0, op->end - from) : 0;
        if (exposed) {
            self->example = self->example ? self->example : (uint32_t)(op - ops) + 1;
            gw_tally_add(&self->places, op->name, exposed, call->site);
            gw_cut(subject->replay, gw_op_end(subject->trace, (uint32_t)(op - ops)), gw_scale(exposed, self->share));
        }
        covered = gw_is_kernel(op) ? gw_max(covered, op->end) : covered;
    }
}

static void hide_messages(search *self) {
    const gw_case *subject = self->subject;
    const gw_trace *trace = subject->trace;
    uint32_t previous = GW_NONE;
    int64_t cut = 0;
    for (const gw_span *span = trace->spans.at; span < trace->spans.at + trace->spans.count; span++) {
        const gw_thread *thread = &trace->threads.at[span->thread];
        uint32_t next = span->kind == GW_SPAN_MESSAGE ? gw_call_after(trace, span->thread, span->end) : GW_NONE;
        if (next >= thread->first_call + thread->call_count || !gw_is_steady(subject, &trace->calls.at[next]) ||
            !gw_launches_follow(subject, &trace->calls.at[next - (next > thread->first_call)]) ||
            span->start < subject->sources[gw_thread_source(trace, span->thread)].steady_start)
            continue;
        const gw_window *busy = &subject->evidence->causes->busy[gw_thread_source(trace, span->thread)];
        int64_t exposed = span->end - span->start - gw_window_part(busy, span->start, span->end);
        gw_tally_add(&self->places, span->name, exposed, span->place);
        cut = (next == previous ? cut : 0) + gw_scale(exposed, self->share);
        gw_cut(subject->replay, gw_call_start(previous = next), cut);
    }
}

bool gw_has_all_ranks(const gw_evidence *evidence) {
    int64_t working = 0, ranks = 2;
    gw_map seen = {0};
    for (uint32_t i = 0; i < evidence->account->device_count; i++) {
        uint32_t source = evidence->trace->devices.at[evidence->account->devices[i].device].source;
        working += !gw_map_seen(&seen, source);
        ranks = gw_max(ranks, evidence->trace->sources.at[source].ranks);
    }
    return gw_map_free(&seen) && working >= ranks;
}

static bool examine(const gw_case *self, gw_finding *finding) {
    const gw_device_account *sum = &self->evidence->account->sum;
    int64_t waiting = sum->steady_length - gw_own_time(sum);
    if (waiting <= 0)
        return false;
    /* All of it may be waiting for a slower rank, or be needed by the very next kernel. */
    search found = {self, .share = gw_share(gw_min(sum->steady_ns[GW_TIME_KERNEL], waiting), waiting) *
                                   gw_by_bound(self, 0, 1, 1)};
    for (uint32_t i = 0; i < self->trace->devices.count; i++)
        hide_collectives(&found, &self->trace->devices.at[i]);
    hide_messages(&found);
    gw_tally_row top = gw_tally_close(self, &found.places);
    if (top.ns == 0)
        return false;
    int64_t devices = self->evidence->account->device_count;
    finding->guess = !gw_has_all_ranks(self->evidence);
    finding->where = top.example ? gw_text(self->trace, top.example) : NULL;
    finding->example = found.example;
    finding->evidence =
        gw_say(self,
               "%s of communication has no kernel running beside it, %s of that in %s. This includes any "
               "waiting for other ranks.",
               gw_time_words(found.places.ns / devices).text, gw_time_words(top.ns / devices).text,
               gw_kernel_words(self, (gw_name)top.key));
    if (self->api == GW_API_PYTORCH)
        finding->advice = "Start collectives early with async_op=True, and compute what does not need them meanwhile. "
                          "With DDP, tune bucket_cap_mb, or accumulate gradients under no_sync().";
    else
        finding->advice = "Start the exchange early, with non-blocking MPI or on a stream of its own, and compute what "
                          "does not need it meanwhile.";
    return true;
}

const gw_rule GW_EXPOSED_COMMUNICATION = {.code = "exposed-communication", .examine = examine};
