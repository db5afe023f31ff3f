/* The report for Perfetto: the verdict and the findings above the parts' timelines. */
#include "report/drawing.h"

#include "report/trace_events.h"
#include "report/wording.h"

#include <errno.h>

static void put_verdict(const gw_report *report, gw_event_track track, gw_interval whole, FILE *out) {
    gw_name_track(out, track, "verdict");
    gw_slice_writer slice = gw_begin_slice(out, track, "verdict", gw_verdict_words(report), whole.start, whole.end);
    gw_slice_text(&slice, "outlook", report->outlook);
    for (uint32_t i = 0; i < report->warnings.count; i++) {
        char key[32];
        snprintf(key, sizeof key, "warning %u", i + 1);
        gw_slice_text(&slice, key, report->warnings.at[i]);
    }
    gw_end_slice(&slice);
}

/* It lies over the stretch that the HTML shows, or if there is none, over the whole window. */
static void put_finding(const gw_report *report, const gw_finding *finding, const gw_scene *scene, gw_event_track track,
                        gw_interval whole, FILE *out) {
    gw_interval when = scene ? scene->recorded : whole;
    gw_sentences name = {""};
    gw_add_sentence(&name, "%s: %s", gw_rule_code(finding->rule), gw_saving_words(report, finding).text);
    gw_name_track(out, track, gw_rule_code(finding->rule));
    gw_slice_writer slice = gw_begin_slice(out, track, "finding", name.text, when.start, when.end);
    gw_slice_text(&slice, "code", gw_rule_code(finding->rule));
    gw_slice_amount(&slice, "saving_ns", finding->saving_ns);
    gw_slice_text(&slice, "where", finding->where);
    gw_slice_text(&slice, "evidence", finding->evidence);
    gw_slice_text(&slice, "advice", finding->advice);
    gw_slice_text(&slice, "shown on", scene ? scene->device : NULL);
    gw_end_slice(&slice);
}

/* False if it cannot be read back. */
static bool copy_spool(FILE *spool, FILE *out) {
    char block[1 << 16];
    if (fseek(spool, 0, SEEK_SET) != 0)
        return false;
    for (size_t size; !ferror(out) && (size = fread(block, 1, sizeof block, spool)) > 0;)
        fwrite(block, 1, size, out);
    return !ferror(spool);
}

void gw_write_report_perfetto(const gw_report *report, gw_drawing *drawing, FILE *out) {
    gw_interval whole = drawing->windows.end ? drawing->windows : (gw_interval){0, report->trace->wall, 0};
    gw_event_track track = {1, 2};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
          "{\"ph\":\"M\",\"pid\":1,\"tid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"gpuwhy\"}}",
          out);
    put_verdict(report, track, whole, out);
    for (const gw_finding *each = report->findings.at; each < report->findings.at + report->findings.shown; each++) {
        track.thread++;
        put_finding(report, each, gw_scene_of(&drawing->sketch, each), track, whole, out);
    }
    if (!report->merged)
        gw_put_trace_events(report, false, drawing, out);
    else if (!copy_spool(drawing->spool, out))
        drawing->spool_error = EIO;
    fputs("\n]}\n", out);
}
