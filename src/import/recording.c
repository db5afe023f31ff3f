#include "import/recording.h"

#include "base/hash.h"
#include "import/record_stream.h"
#include "import/recorded_cuda.h"
#include "import/recorded_run.h"

#include <stdlib.h>

struct gw_recordings {
    gw_trace *trace;
    gw_sites sites;
    gw_map devices, rank_sources;
    GW_ARRAY(gw_recorded_run) runs;
};

typedef struct {
    gw_recordings *all;
    gw_recorded_run *run;
    gw_recorded_process process;
    gw_recorded_cuda cuda;
    int64_t start;
    bool stopped, is_cuda;
} file_state;

gw_recordings *gw_recordings_new(gw_trace *trace) {
    gw_recordings *recordings = calloc(1, sizeof *recordings);
    if (recordings)
        recordings->trace = recordings->sites.trace = trace;
    return recordings;
}

/* No run lasts a year: such a time is damage. */
static bool note_time(file_state *file, int64_t time) {
    gw_source *source = &file->all->trace->sources.at[file->process.source];
    if (!gw_is_time(time) || llabs(time - file->start) > GW_SECOND * 86400 * 366)
        return false;
    source->start = gw_min(source->start, time);
    source->end = gw_max(source->end, time);
    return true;
}

static bool add_sample(file_state *file, const gw_cpu_record *record) {
    if (!gw_is_time(record->user_ns) || !gw_is_time(record->system_ns) || !gw_is_time(record->page_faults) ||
        !note_time(file, record->time))
        return false;
    gw_cpu_sample sample = {record->time, record->user_ns, record->system_ns, record->page_faults,
                            file->process.process};
    GW_TRACE_ADD(file->all->trace, samples, sample);
    return true;
}

static bool add_ending(file_state *file, const gw_end_record *record) {
    gw_trace *trace = file->all->trace;
    if (!note_time(file, record->time))
        return false;
    file->stopped = true;
    if (record->head.type == GW_RECORD_EXIT) {
        file->run->exited = true;
        file->run->exit_status = (int)(record->code & 0xffff);
        trace->sources.at[file->run->source].cpu_ns = gw_max(record->cpu_ns, GW_UNKNOWN);
    } else if (record->code) {
        file->run->write_error = (int)(record->code & 0xffff);
        /* Whatever the device did from here on is unknown, as after a launch whose work was lost. */
        gw_call gap = gw_blank_call();
        gap.start = gap.end = record->time;
        gap.flags = GW_CALL_LOST;
        gap.thread = GW_TRACE_ADD(trace, threads, (gw_thread){.process = file->process.process});
        if (file->is_cuda)
            gw_capture_call(&file->cuda.capture, gap, GW_UNCORRELATED);
        else
            GW_TRACE_ADD(trace, calls, gap);
    }
    return true;
}

static void add_named(file_state *file, const gw_named_record *record) {
    gw_trace *trace = file->all->trace;
    gw_name name = gw_intern_text(&trace->names, (const char *)(record + 1));
    if (record->head.type == GW_RECORD_SITE) {
        gw_map_put(&file->all->sites.by_stack, record->id, name);
    } else if (record->head.type == GW_RECORD_NOTE) {
        gw_trace_warn(trace, "%s", gw_text(trace, name));
        file->run->explained = true;
    } else if (record->head.type == GW_RECORD_BYPASS) {
        file->run->bypass = name;
    } else {
        file->run->main_pid = record->id;
        trace->sources.at[file->run->source].label = name;
        trace->title = trace->title ? trace->title : name;
    }
}

/* Records of calls, work, spans and overheads all begin with their two times. */
static bool note_times(file_state *file, const gw_record *record) {
    const int64_t *times = (const int64_t *)(record + 1);
    return times[0] <= times[1] && note_time(file, times[0]) && note_time(file, times[1]);
}

static void add_span(file_state *file, const gw_span_record *record) {
    uint32_t thread = file->is_cuda ? gw_capture_thread(&file->cuda.capture, record->head.thread)
                                    : gw_find_thread(&file->process, record->head.thread);
    if (record->role != GW_SPAN_ANNOTATES)
        gw_add_library_call(&file->process, record, thread);
    else if (file->is_cuda)
        gw_capture_range(&file->cuda.capture, thread, record->start, record->end, (const char *)(record + 1));
}

static bool add_timed(file_state *file, const gw_record *record) {
    const gw_overhead_record *overhead = (const gw_overhead_record *)record;
    if (record->type == GW_RECORD_CALL || record->type == GW_RECORD_COMMAND)
        return !file->is_cuda && gw_add_call(&file->process, record);
    if (record->type == GW_RECORD_SPAN)
        add_span(file, (const gw_span_record *)record);
    else if (record->type == GW_RECORD_OVERHEAD)
        GW_TRACE_ADD(file->all->trace, overheads,
                     (gw_overhead){overhead->start, overhead->end, file->process.source,
                                   overhead->loads_code ? GW_CODE_LOADS : GW_TRACER_WORKS});
    else
        return file->is_cuda && gw_add_cuda_record(&file->cuda, &file->process, record);
    return true;
}

static bool add_record(file_state *file, const gw_record *record) {
    switch (record->type) {
    case GW_RECORD_FUNCTION:
    case GW_RECORD_MODULE:
    case GW_RECORD_STACK:
    case GW_RECORD_DEVICE:
    case GW_RECORD_QUEUE:
    case GW_RECORD_KERNEL: return gw_add_definition(&file->process, record);
    case GW_RECORD_CALL:
    case GW_RECORD_COMMAND:
    case GW_RECORD_SPAN:
    case GW_RECORD_OVERHEAD:
    case GW_RECORD_CUDA_CALL:
    case GW_RECORD_CUDA_OP: return note_times(file, record) && add_timed(file, record);
    case GW_RECORD_CUDA_NAME:
    case GW_RECORD_CUDA_DEVICE: return file->is_cuda && gw_add_cuda_record(&file->cuda, &file->process, record);
    case GW_RECORD_LOSS:
        file->run->dropped = gw_add(file->run->dropped, (int64_t)(((const gw_named_record *)record)->id & UINT32_MAX));
        return true;
    case GW_RECORD_RESULT:
        if (!note_time(file, ((const gw_result_record *)record)->seen))
            return false;
        gw_add_result(&file->process, (const gw_result_record *)record);
        return true;
    case GW_RECORD_CPU: return add_sample(file, (const gw_cpu_record *)record);
    case GW_RECORD_STOP:
    case GW_RECORD_EXIT: return add_ending(file, (const gw_end_record *)record);
    case GW_RECORD_NOTE:
    case GW_RECORD_BYPASS:
    case GW_RECORD_PROGRAM:
    case GW_RECORD_SITE: add_named(file, (const gw_named_record *)record); return true;
    default: return true;
    }
}

static uint32_t add_source(gw_trace *trace, gw_rank_record rank) {
    gw_source source = gw_blank_source(GW_API_OPENCL);
    source.whole_run = true;
    source.rank = rank.ranks ? (int64_t)rank.rank : GW_UNKNOWN;
    source.ranks = rank.ranks ? (int64_t)rank.ranks : GW_UNKNOWN;
    return GW_TRACE_ADD(trace, sources, source);
}

static gw_recorded_run *find_run(gw_recordings *all, uint64_t id, gw_rank_record rank) {
    for (uint32_t i = all->runs.count; i > 0; i--)
        if (all->runs.at[i - 1].id == id)
            return &all->runs.at[i - 1];
    gw_recorded_run run = {.id = id, .source = add_source(all->trace, rank)};
    return run.source != GW_NONE && GW_PUSH(all->runs, run) ? &all->runs.at[all->runs.count - 1] : NULL;
}

/* Where gpuwhy itself started mpirun or torchrun, one run has a source for each rank. */
static uint32_t find_source(gw_recordings *all, const gw_recorded_run *run, gw_rank_record rank) {
    if (!rank.ranks || all->trace->sources.at[run->source].rank == rank.rank)
        return run->source;
    uint64_t key = gw_hash_mix(run->id, rank.rank);
    uint32_t source = gw_map_get(&all->rank_sources, key);
    if (source == GW_NONE)
        gw_map_put(&all->rank_sources, key, source = add_source(all->trace, rank));
    return source;
}

static bool begin_process(file_state *file, gw_rank_record rank, const char *label) {
    gw_recordings *all = file->all;
    gw_trace *trace = all->trace;
    uint32_t source = find_source(all, file->run, rank);
    if (source == GW_NONE ||
        (file->is_cuda && !gw_capture_join(&file->cuda.capture, trace, source, &all->devices, label)))
        return false;
    file->process =
        (gw_recorded_process){.trace = trace,
                              .sites = &all->sites,
                              .run_devices = &all->devices,
                              .source = source,
                              .process = file->is_cuda ? file->cuda.capture.process
                                                       : GW_TRACE_ADD(trace, processes, (gw_process){.source = source}),
                              .first_op = trace->ops.count,
                              .first_link = trace->links.count};
    return !trace->exhausted;
}

static void read_records(file_state *file, gw_record_stream *reader, const char *label) {
    gw_trace *trace = file->all->trace;
    gw_read_result result = GW_READ_END;
    while (!trace->exhausted && (result = gw_next_record(reader)) == GW_READ_RECORD) {
        if (!add_record(file, (const gw_record *)reader->record)) {
            result = GW_READ_DAMAGE;
            break;
        }
    }
    if (result == GW_READ_CUT_OFF || result == GW_READ_DAMAGE) {
        trace->incomplete = true;
        gw_trace_warn(trace, "The recording is incomplete: %s is %s, and was read up to that point.", label,
                      result == GW_READ_DAMAGE ? "damaged" : "cut off");
    }
}

static void count_process(gw_recorded_run *run, const file_state *file, const gw_file_header *header) {
    run->has_launcher |= header->writer == GW_WRITER_LAUNCHER;
    run->processes += header->writer != GW_WRITER_LAUNCHER;
    run->unclosed_children += header->writer != GW_WRITER_LAUNCHER && !file->stopped && header->pid != run->main_pid;
    run->unfinished += file->process.unfinished;
    run->failed += file->process.failed;
    run->untimed += file->process.untimed;
}

gw_status gw_read_recording(gw_recordings *all, gw_input *input, const char *label, gw_error *error) {
    gw_file_header header;
    gw_status status = gw_read_file_header(input, &header, error);
    if (status != GW_OK)
        return status;
    gw_trace *trace = all->trace;
    file_state file = {.all = all, .start = header.start, .is_cuda = header.writer == GW_WRITER_CUDA};
    gw_record_stream *reader = calloc(1, sizeof *reader);
    if (!reader)
        return GW_NO_MEMORY(error);
    reader->input = input;
    gw_rank_record rank = gw_peek_rank(reader);
    file.run = find_run(all, header.run, rank);
    if (!file.run || !begin_process(&file, rank, label)) {
        free(reader);
        return GW_NO_MEMORY(error);
    }
    note_time(&file, header.start);
    read_records(&file, reader, label);
    gw_end_process(&file.process);
    if (file.is_cuda)
        gw_end_cuda(&file.cuda);
    count_process(file.run, &file, &header);
    free(reader);
    return trace->exhausted ? GW_NO_MEMORY(error) : GW_OK;
}

void gw_recordings_finish(gw_recordings *all) {
    for (uint32_t i = 0; i < all->runs.count && !all->trace->exhausted; i++)
        gw_warn_about_run(all->trace, &all->runs.at[i]);
    gw_sites_free(&all->sites);
    all->trace->exhausted |= !gw_map_free(&all->devices);
    all->trace->exhausted |= !gw_map_free(&all->rank_sources);
    free(all->runs.at);
    free(all);
}
