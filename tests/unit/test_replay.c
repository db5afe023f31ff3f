#include "timeline.h"

#include <string.h>

static void check_findings(const gw_report *report) {
    const gw_findings *findings = &report->findings;
    for (const gw_finding *finding = findings->at; finding < findings->at + findings->count; finding++) {
        assert_true(*finding->evidence && *finding->advice);
        if (finding->saving_ns == GW_UNKNOWN)
            continue;
        assert_in_range(finding->low_ns, 0, finding->saving_ns);
        assert_in_range(finding->high_ns, finding->saving_ns, report->window.length);
    }
    assert_true(findings->total_saving_ns <= report->window.length);
}

static void random_traces_replay_to_their_own_times(void **state) {
    (void)state;
    uint64_t seed = 3;
    uint32_t findings = 0;
    for (int round = 0; round < 4000; round++) {
        gw_trace trace;
        gw_report report;
        make_random_trace(&trace, &seed);
        report_on(&trace, GW_SELECT_ALL, &report);
        assert_int_equal(report.replay_ns, trace.wall);
        check_findings(&report);
        findings += report.findings.count;
        assert_true(report.host_speed_ns == GW_UNKNOWN || report.host_speed_ns >= trace.wall);
        gw_replay_clear(&report.replay);
        gw_replay_run(&report.replay, GW_REPLAY_AS_RECORDED);
        for (uint32_t moment = 0; moment < report.graph.moments; moment++)
            assert_int_equal(report.replay.times[moment], gw_moment_time(&trace, moment));
        gw_report_free(&report);
        gw_trace_free(&trace);
    }
    assert_true(findings > 4000);
}

/* A launch at `start`, a kernel from 10 later, and a wait that returns 5 after it. Gives the wait's end. */
static int64_t add_step(gw_trace *trace, uint32_t thread, uint32_t queue, int64_t start, int64_t kernel) {
    uint32_t launch = add_call(trace, thread, GW_CALL_LAUNCH, "launch", start, start + 5);
    add_op(trace, launch, queue, GW_OP_KERNEL, start + 10, start + 10 + kernel);
    uint32_t wait = add_call(trace, thread, GW_CALL_WAIT, "wait", start + 5, start + 15 + kernel);
    trace->calls.at[wait].queue = queue;
    return start + 15 + kernel;
}

static int64_t saving_us(gw_trace *trace, const char *code) {
    gw_report report;
    finish_trace(trace);
    report_on(trace, GW_SELECT_ALL, &report);
    const gw_finding *finding = gw_finding_of(&report.findings, gw_rule_named(code, strlen(code)));
    int64_t saving = finding ? finding->saving_ns / GW_US : GW_UNKNOWN;
    gw_report_free(&report);
    gw_trace_free(trace);
    return saving;
}

static void the_recorders_own_cost_is_no_saving(void **state) {
    (void)state;
    gw_trace trace;
    begin_trace(&trace, true, 1, 1);
    for (int64_t step = 0, now = 0; step < 11; step++) {
        now = add_step(&trace, 0, 0, now, 1000) + 500;
        trace.calls.at[trace.calls.count - 1].tracer_ns = step < 10 ? 400 * GW_US : 0;
    }
    /* The first wait returns after start-up, so ten gaps of 100 go, each with 15 of latency less 2 between kernels. */
    assert_in_range(saving_us(&trace, "needless-sync"), 9 * 113, 10 * 113);
}

static void a_wait_that_orders_two_devices_still_does(void **state) {
    (void)state;
    gw_trace trace;
    begin_trace(&trace, false, 1, 2);
    for (int64_t step = 0, now = 0; step < 11; step++)
        now = add_step(&trace, 0, step % 2 * 2, now, 1000);
    assert_int_equal(saving_us(&trace, "needless-sync"), 10 * 15);
}

static void a_thread_that_joins_a_worker_gains_with_it(void **state) {
    (void)state;
    gw_trace trace;
    begin_trace(&trace, false, 2, 1);
    int64_t now = add_step(&trace, 0, 0, 0, 1000);
    for (int step = 0; step < 11; step++)
        now = add_step(&trace, 1, 0, now + (step ? 500 : 0), 1000);
    add_call(&trace, 0, GW_CALL_OTHER, "after the join", now + 20, now + 21);
    assert_int_equal(saving_us(&trace, "needless-sync"), 10 * 513);
}

static void memory_that_the_host_can_read_makes_waits_needed(void **state) {
    (void)state;
    gw_trace trace;
    begin_trace(&trace, true, 1, 1);
    uint32_t allocation = add_call(&trace, 0, GW_CALL_ALLOCATE, "clSVMAlloc", 0, 5);
    trace.calls.at[allocation].flags = GW_CALL_HOST_SHARED | GW_CALL_POINTER;
    for (int64_t step = 0, now = 10; step < 11; step++)
        now = add_step(&trace, 0, 0, now, 1000) + 500;
    assert_int_equal(saving_us(&trace, "needless-sync"), GW_UNKNOWN);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_traces_replay_to_their_own_times),
                                       cmocka_unit_test(the_recorders_own_cost_is_no_saving),
                                       cmocka_unit_test(a_wait_that_orders_two_devices_still_does),
                                       cmocka_unit_test(a_thread_that_joins_a_worker_gains_with_it),
                                       cmocka_unit_test(memory_that_the_host_can_read_makes_waits_needed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
