#include "bench/output.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

enum { PLOT_WIDTH = 44 };

static bool counts_bytes(const gw_workload *workload) {
    return workload->job.kind == GW_JOB_SWEEP;
}

static double rate_of(const gw_workload *workload, double ns) {
    return 1e9 * (double)(counts_bytes(workload) ? workload->job.work.bytes : workload->job.work.flops) / ns;
}

static gw_words rate_words(const gw_workload *workload, double ns) {
    return (counts_bytes(workload) ? gw_bandwidth_words : gw_flops_words)(rate_of(workload, ns));
}

static void write_title(const gw_page *page, const gw_bench *bench, const gw_bench_device *device) {
    const gw_workload *first = bench->points, *last = first + bench->point_count - 1;
    char title[600];
    snprintf(title, sizeof title, "%s %s%s%s in %s%s, on %s (%s)", gw_workload_name(first->kind),
             gw_shape_text_of(first).text, bench->swept ? " to " : "", bench->swept ? gw_shape_text_of(last).text : "",
             gw_number_name(first->type), bench->column_major ? ", column-major" : "", device->id, device->name);
    gw_page_paragraph(page, GW_STYLE_STRONG, 0, title);
}

static void write_table(const gw_page *page, const gw_bench *bench, const gw_bench_device *device) {
    const gw_outcome_at *at = device->at;
    gw_page_heading(page, "                    time          rate  of ceiling  with copies  against ours");
    for (size_t i = 0; i < device->contender_count; i++) {
        const gw_score *score = &at->scores[i];
        fputs("  ", page->out);
        gw_page_left(page, device->contenders[i], 13);
        gw_page_right(page, gw_time_words(llround(score->ns)).text, 9);
        gw_page_right(page, rate_words(bench->points, score->ns).text, 14);
        gw_page_right(page, score->share >= 0 ? gw_percent_words(score->share).text : "unknown", 12);
        gw_page_right(page, at->copy_ns > 0 ? gw_time_words(llround(gw_bench_time(at, i, true))).text : "none needed",
                      13);
        if (i)
            fprintf(page->out, "  %.2f times as long", score->relative);
        fputc('\n', page->out);
    }
    if (at->bound)
        fprintf(page->out, "\nThe results are right. It is bound by %s, whose ceiling was measured at %s.\n",
                at->bound == GW_BOUND_MEMORY ? "memory" : "arithmetic",
                (at->bound == GW_BOUND_MEMORY ? gw_bandwidth_words : gw_flops_words)(at->ceiling).text);
    else
        fputs("\nThe results are right. The data fits in the cache, or a ceiling could not be measured.\n", page->out);
    if (at->copy_ns > at->scores[0].ns)
        fputs("With copies, the link binds instead: they take longer than the kernel.\n", page->out);
}

/* Of the last word, since cuBLAS takes part twice. */
static char initial_of(const char *name) {
    const char *space = strrchr(name, ' ');
    return *(space ? space + 1 : name);
}

/* Ours is a bar, and each peer its initial. */
static void write_bar(const gw_page *page, const gw_bench_device *device, const gw_workload *workload,
                      const gw_outcome_at *at, double most) {
    fputs("  ", page->out);
    for (int cell = 1; cell <= PLOT_WIDTH; cell++) {
        char mark = 0;
        for (size_t i = 1; i < device->contender_count; i++)
            if (cell == (int)ceil(PLOT_WIDTH * rate_of(workload, at->scores[i].ns) / most))
                mark = initial_of(device->contenders[i]);
        if (mark)
            fputc(mark, page->out);
        else
            fputs(cell <= ceil(PLOT_WIDTH * rate_of(workload, at->scores[0].ns) / most) ? "█" : " ", page->out);
    }
}

static void write_plot(const gw_page *page, const gw_bench *bench, const gw_bench_device *device) {
    double most = 0;
    int steps = 0;
    bool comparable = false;
    for (size_t point = 0; point < bench->point_count; point++)
        for (size_t i = 0; i < device->contender_count; i++)
            most = fmax(most, rate_of(&bench->points[point], device->at[point].scores[i].ns));
    fprintf(page->out, "\n%11s     time          rate  █ %s", bench->swept, device->contenders[0]);
    for (size_t i = 1; i < device->contender_count; i++)
        fprintf(page->out, "   %c %s", initial_of(device->contenders[i]), device->contenders[i]);
    fputc('\n', page->out);
    for (size_t point = 0; point < bench->point_count; point++) {
        const gw_outcome_at *at = &device->at[point];
        comparable |= gw_has_close_neighbour(bench, point);
        gw_page_right(page, gw_count_words(bench->values[point]).text, 11);
        gw_page_right(page, gw_time_words(llround(at->scores[0].ns)).text, 9);
        gw_page_right(page, rate_words(&bench->points[point], at->scores[0].ns).text, 14);
        write_bar(page, device, &bench->points[point], at, most * 1.0001);
        for (size_t i = 0; i < device->contender_count; i++)
            if (at->scores[i].step != 0)
                fprintf(page->out, " ◀ %s %+.0f%%", device->contenders[i], 100 * at->scores[i].step), steps++;
        fputc('\n', page->out);
    }
    fputs(steps ? "\n◀ marks a step in the time for each operation, beyond the noise.\n"
          : comparable
              ? "\nNo step between close neighbours exceeds 5% and the noise.\n"
              : "\nThe points are too far apart to show steps: neighbours must be within an eighth of each other.\n",
          page->out);
    if (steps && (bench->points->kind == GW_WORKLOAD_SYRK || bench->points->kind == GW_WORKLOAD_GEMM))
        fputs("A new row of partly filled tiles is the usual cause.\n", page->out);
}

static void write_crossover(const gw_page *page, const gw_bench *bench, size_t other, bool with_copies) {
    size_t last = bench->point_count - 1;
    const gw_bench_device *a = bench->devices, *b = a + other;
    bool first_wins = gw_bench_time(&a->at[last], 0, with_copies) < gw_bench_time(&b->at[last], 0, with_copies);
    uint32_t point = gw_crossover(bench, 0, other, with_copies);
    fprintf(page->out, "%s copies, %s is faster than %s", with_copies ? "With" : "Without", (first_wins ? a : b)->id,
            (first_wins ? b : a)->id);
    if (point != GW_NONE)
        fprintf(page->out, " from %s = %s on: that is the crossover.\n", bench->swept,
                gw_count_words(bench->values[point]).text);
    else
        fputs(bench->swept ? " at every size here: there is no crossover.\n" : ".\n", page->out);
}

void gw_write_bench_text(const gw_page *page, const gw_bench *bench) {
    for (const gw_bench_device *device = bench->devices; device < bench->devices + bench->device_count; device++) {
        fputs(device > bench->devices ? "\n" : "", page->out);
        write_title(page, bench, device);
        (bench->swept ? write_plot : write_table)(page, bench, device);
        if (*device->notes)
            gw_page_paragraph(page, GW_STYLE_WARNING, 0, device->notes);
    }
    for (size_t other = 1; other < bench->device_count; other++) {
        fputc('\n', page->out);
        write_crossover(page, bench, other, false);
        write_crossover(page, bench, other, true);
    }
}
