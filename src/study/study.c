#include "study/study.h"

#include "import/import.h"
#include "report/merge.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

/* Each holds one part's whole trace. */
enum { MOST_READERS = 4 };

typedef struct {
    const gw_inputs *inputs;
    const gw_report_options *options;
    gw_study_progress progress;
    gw_merge merge;
    pthread_mutex_t lock;
    pthread_cond_t turn_ended;
    uint32_t next, turn; /* The part to read next, and the one to merge next: the result must not depend on timing. */
    int64_t done;
    gw_status status;
    gw_error *error;
} job;

static void advance(void *context, int64_t bytes) {
    job *self = context;
    if (!self->progress.show)
        return;
    pthread_mutex_lock(&self->lock);
    self->done += bytes;
    self->progress.show(self->progress.context, self->done, self->inputs->bytes);
    pthread_mutex_unlock(&self->lock);
}

static const char *shown_path(const gw_part *part) {
    return part->count == 1 && strcmp(part->files->path, "-") != 0 ? part->files->path : part->label;
}

static gw_status study_part(job *self, const gw_part *part, gw_study *study, gw_error *error) {
    *study = (gw_study){0};
    gw_status status = gw_import(part, (gw_progress){advance, self}, &study->trace, error);
    return status == GW_OK ? gw_report_make(&study->trace, self->options, &study->report, error) : status;
}

static void show_to_watcher(const job *self, const gw_report *part) {
    const gw_watcher *watcher = &self->options->watcher;
    if (watcher->see)
        watcher->see(watcher->context, part, self->merge.parts.count, self->inputs->parts.count);
}

static void take_result(job *self, const gw_part *part, gw_status status, const gw_study *study, gw_error *error) {
    if (status == GW_OK) {
        show_to_watcher(self, &study->report);
        gw_merge_add(&self->merge, &study->report, part->label);
    } else if (part->files->in_folder && (status == GW_ERROR_FORMAT || status == GW_ERROR_IO)) {
        gw_note_skipped(self->merge.trace, shown_path(part), error);
        *self->error = *error;
    } else {
        gw_error_prefix(error, shown_path(part));
        *self->error = *error;
        self->status = status;
    }
}

static void *read_parts(void *context) {
    job *self = context;
    pthread_mutex_lock(&self->lock);
    while (self->status == GW_OK && self->next < self->inputs->parts.count) {
        uint32_t index = self->next++;
        pthread_mutex_unlock(&self->lock);
        gw_study study;
        gw_error error;
        gw_status status = study_part(self, &self->inputs->parts.at[index], &study, &error);
        pthread_mutex_lock(&self->lock);
        while (self->turn != index)
            pthread_cond_wait(&self->turn_ended, &self->lock);
        if (self->status == GW_OK)
            take_result(self, &self->inputs->parts.at[index], status, &study, &error);
        self->turn++;
        pthread_cond_broadcast(&self->turn_ended);
        pthread_mutex_unlock(&self->lock);
        gw_study_free(&study);
        pthread_mutex_lock(&self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static gw_status study_parts(job *self, gw_study *study) {
    gw_merge_open(&self->merge, &study->trace, &study->report, self->options);
    cpu_set_t cpus;
    int cores = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1, helpers = 0;
    pthread_t threads[MOST_READERS];
    while (helpers + 1 < gw_min(gw_min(cores, MOST_READERS), self->inputs->parts.count) &&
           pthread_create(&threads[helpers], NULL, read_parts, self) == 0)
        helpers++;
    read_parts(self);
    while (helpers-- > 0)
        pthread_join(threads[helpers], NULL);
    if (self->status == GW_OK && self->merge.parts.count == 0) {
        gw_error_prefix(self->error, "no file in the folder is a trace");
        self->status = GW_ERROR_FORMAT;
    }
    bool merged = gw_merge_close(&self->merge);
    return self->status == GW_OK && !merged ? GW_NO_MEMORY(self->error) : self->status;
}

static gw_status study_alone(job *self, gw_study *study) {
    const gw_part *part = self->inputs->parts.at;
    gw_status status = study_part(self, part, study, self->error);
    if (status == GW_OK)
        show_to_watcher(self, &study->report);
    if (status != GW_OK && status != GW_ERROR_ARGUMENT)
        gw_error_prefix(self->error, shown_path(part));
    if (status == GW_ERROR_FORMAT && part->files->in_folder)
        gw_error_prefix(self->error, "no file in the folder is a trace");
    return status;
}

gw_status gw_study_make(const char *const *paths, size_t count, const gw_report_options *options,
                        gw_study_progress progress, gw_study *study, gw_error *error) {
    *study = (gw_study){0};
    gw_inputs inputs;
    job self = {.inputs = &inputs,
                .options = options,
                .progress = progress,
                .lock = PTHREAD_MUTEX_INITIALIZER,
                .turn_ended = PTHREAD_COND_INITIALIZER,
                .error = error};
    gw_status status = gw_list_inputs(paths, count, &inputs, error);
    if (status == GW_OK)
        status = inputs.parts.count == 1 ? study_alone(&self, study) : study_parts(&self, study);
    if (status == GW_OK && !study->trace.title)
        study->trace.title = gw_intern_text(&study->trace.names, inputs.title);
    gw_inputs_free(&inputs);
    return status;
}

void gw_study_free(gw_study *study) {
    gw_report_free(&study->report);
    gw_trace_free(&study->trace);
}
