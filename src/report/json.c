/* The report as JSON. Fields are only ever added: docs/json.md lists them. */
#include "base/json_write.h"
#include "report/ceilings.h"
#include "report/labels.h"
#include "report/report.h"

static void put_times(gw_json_writer *json, const int64_t *time_ns) {
    gw_json_open(json, "time_ns", '{');
    for (gw_time_kind kind = 0; kind < GW_TIME_KINDS; kind++)
        gw_json_put_amount(json, gw_time_key(kind), time_ns[kind]);
    gw_json_close(json, '}');
}

static void put_device(gw_json_writer *json, const gw_trace *trace, const gw_device_account *account) {
    const gw_traced_device *device = &trace->devices.at[account->device];
    const gw_source *source = &trace->sources.at[device->source];
    gw_json_open(json, NULL, '{');
    gw_json_put_text(json, "name", gw_text_or_null(trace, device->name));
    gw_json_put_text(json, "source", gw_text_or_null(trace, source->label));
    gw_json_put_amount(json, "rank", source->rank);
    gw_json_put_amount(json, "index", device->ordinal);
    gw_json_put_text(json, "driver", gw_text_or_null(trace, device->driver));
    gw_json_put_amount(json, "compute_units", device->compute_units);
    gw_json_put_amount(json, "clock_mhz", device->clock_mhz);
    gw_json_put_amount(json, "memory_bytes", device->memory);
    gw_json_put_amount(json, "kernels", account->kernels);
    gw_json_put_amount(json, "span_ns", account->span_ns);
    gw_json_put_amount(json, "busy_ns", account->busy_ns);
    put_times(json, account->time_ns);
    gw_json_put_amount(json, "filled_ns", account->filled_ns);
    gw_json_put_amount(json, "startup_ns", account->startup_ns);
    gw_json_open(json, "steady", '{');
    gw_json_put_amount(json, "wall_ns", account->steady_length);
    put_times(json, account->steady_ns);
    gw_json_close(json, '}');
    gw_json_close(json, '}');
}

static void put_triple(gw_json_writer *json, const char *key, const int64_t *triple) {
    if (triple[0] == GW_UNKNOWN) {
        gw_json_put_null(json, key);
        return;
    }
    gw_json_open(json, key, '[');
    for (int i = 0; i < 3; i++)
        gw_json_put_amount(json, NULL, triple[i]);
    gw_json_close(json, ']');
}

static void put_longest_launch(gw_json_writer *json, const gw_trace *trace, const gw_op *op) {
    gw_shape shape = op->shape == GW_NONE ? gw_blank_shape() : trace->shapes.at[op->shape];
    gw_call call = op->call == GW_NONE ? gw_blank_call() : trace->calls.at[op->call];
    gw_span span = call.span == GW_NONE ? (gw_span){0} : trace->spans.at[call.span];
    gw_json_open(json, "longest", '{');
    gw_json_put_amount(json, "time_ns", gw_op_time(op));
    gw_json_put_text(json, "where", gw_text_or_null(trace, call.site));
    gw_json_put_text(json, "operator", gw_text_or_null(trace, span.kind == GW_SPAN_OPERATOR ? span.name : 0));
    gw_json_put_text(json, "input_shapes", gw_text_or_null(trace, span.shapes));
    gw_json_put_text(json, "input_types", gw_text_or_null(trace, span.types));
    put_triple(json, "threads", shape.items);
    put_triple(json, "block", shape.block);
    gw_json_put_amount(json, "registers", shape.registers);
    gw_json_put_amount(json, "shared_bytes", shape.shared_memory);
    gw_json_put_amount(json, "private_bytes", shape.private_memory);
    gw_json_close(json, '}');
}

static void put_kernel(gw_json_writer *json, const gw_trace *trace, const gw_kernel_total *kernel) {
    gw_json_open(json, NULL, '{');
    gw_json_put_text(json, "name", gw_text_or_null(trace, kernel->name));
    gw_json_put_amount(json, "count", kernel->count);
    gw_json_put_amount(json, "total_ns", kernel->total_ns);
    gw_json_put_amount(json, "flops", kernel->work.flops);
    gw_json_put_amount(json, "bytes", kernel->work.bytes);
    gw_put_kernel_verdict(json, kernel);
    gw_json_put_amount(json, "mean_launch_ns", kernel->launches ? kernel->launch_ns / kernel->launches : GW_UNKNOWN);
    put_longest_launch(json, trace, &trace->ops.at[kernel->longest]);
    gw_json_close(json, '}');
}

static void put_copies(gw_json_writer *json, const gw_copy_total *copies) {
    gw_json_open(json, NULL, '{');
    gw_json_put_text(json, "kind", gw_copy_key(copies));
    gw_json_put_text(json, "memory", gw_memory_label(copies->memory));
    gw_json_put_amount(json, "count", copies->count);
    gw_json_put_amount(json, "bytes", copies->bytes);
    gw_json_put_amount(json, "total_ns", copies->total_ns);
    gw_json_put_real(json, "bytes_per_s", gw_copy_rate(copies));
    gw_json_close(json, '}');
}

static void put_gaps(gw_json_writer *json, const gw_report *report) {
    enum { MOST_GROUPS = 50 };
    gw_json_open(json, "gaps", '[');
    for (uint32_t i = 0; i < report->account.groups.count && i < MOST_GROUPS; i++) {
        const gw_gap_group *group = &report->account.groups.at[i];
        gw_json_open(json, NULL, '{');
        gw_json_put_text(json, "cause", gw_time_key(group->kind));
        gw_json_put_text(json, "activity", report->gap_words[i]);
        gw_json_put_text(json, "where", gw_text_or_null(report->trace, group->activity.where));
        gw_json_put_amount(json, "count", group->gaps);
        gw_json_put_amount(json, "total_ns", group->total_ns);
        gw_json_put_amount(json, "longest_ns", group->longest_ns);
        gw_json_close(json, '}');
    }
    gw_json_close(json, ']');
}

static void put_findings(gw_json_writer *json, const gw_report *report) {
    const gw_findings *findings = &report->findings;
    gw_json_open(json, "findings", '[');
    for (const gw_finding *finding = findings->at; finding < findings->at + findings->shown; finding++) {
        gw_json_open(json, NULL, '{');
        gw_json_put_text(json, "code", gw_rule_code(finding->rule));
        gw_json_put_amount(json, "saving_ns", finding->saving_ns);
        gw_json_put_amount(json, "saving_low_ns", finding->low_ns);
        gw_json_put_amount(json, "saving_high_ns", finding->high_ns);
        gw_json_put_text(json, "confidence", finding->guess ? "low" : "normal");
        gw_json_put_text(json, "where", finding->where);
        gw_json_put_text(json, "evidence", finding->evidence);
        gw_json_put_text(json, "advice", finding->advice);
        gw_json_close(json, '}');
    }
    gw_json_close(json, ']');
    gw_json_put_amount(json, "total_saving_ns", findings->total_saving_ns);
    gw_json_put_amount(json, "replay_ns", report->replay_ns);
    gw_json_put_real(json, "host_speed", report->options.host_speed > 0 ? report->options.host_speed : -1);
    gw_json_put_amount(json, "host_speed_wall_ns", report->host_speed_ns);
}

static void put_summary(gw_json_writer *json, const gw_report *report) {
    const gw_trace *trace = report->trace;
    gw_json_put_amount(json, "schema", 1);
    gw_json_put_text(json, "title", gw_text(trace, trace->title));
    gw_json_put_amount(json, "wall_ns", report->window.length);
    gw_json_put_amount(json, "cpu_ns", trace->sources.count == 1 ? trace->sources.at[0].cpu_ns : GW_UNKNOWN);
    gw_json_put_amount(json, "steps", report->totals.steps ? report->totals.steps : GW_UNKNOWN);
    gw_json_put_amount(json, "step_ns", report->totals.step_ns);
    gw_put_card_summary(json, &report->card);
    gw_json_put_text(json, "verdict", report->verdict);
    gw_json_put_flag(json, "complete", report->complete);
    gw_json_open(json, "warnings", '[');
    for (uint32_t i = 0; i < report->warnings.count; i++)
        gw_json_put_text(json, NULL, report->warnings.at[i]);
    gw_json_close(json, ']');
}

void gw_write_report_json(const gw_report *report, FILE *out) {
    gw_json_writer json = {.out = out};
    gw_json_open(&json, NULL, '{');
    put_summary(&json, report);
    gw_json_open(&json, "devices", '[');
    for (uint32_t i = 0; i < report->account.device_count; i++)
        put_device(&json, report->trace, &report->account.devices[i]);
    gw_json_close(&json, ']');
    put_findings(&json, report);
    gw_json_open(&json, "kernels", '[');
    for (uint32_t i = 0; i < report->totals.kernels.count; i++)
        put_kernel(&json, report->trace, &report->totals.kernels.at[i]);
    gw_json_close(&json, ']');
    gw_json_open(&json, "copies", '[');
    for (uint32_t i = 0; i < report->totals.copies.count; i++)
        put_copies(&json, &report->totals.copies.at[i]);
    gw_json_close(&json, ']');
    put_gaps(&json, report);
    gw_json_close(&json, '}');
}
