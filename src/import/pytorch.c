#include "import/pytorch.h"

#include "base/json_stream.h"
#include "base/json_value.h"
#include "base/text.h"
#include "base/units.h"
#include "import/pytorch_event.h"

#include <stdlib.h>

typedef struct {
    gw_json_stream json;
    gw_pytorch_events events;
    GW_ARRAY(gw_traced_device) properties;
    bool has_events, has_schema;
} reader;

static const gw_json_value *member(const gw_json_scanner *scanned, const char *key) {
    static const gw_json_value absent = {.text = ""};
    for (uint32_t i = 0; i < scanned->member_count; i++)
        if (!scanned->members[i].nested && gw_json_is(&scanned->members[i].key, key))
            return &scanned->members[i].value;
    return &absent;
}

static void read_events(reader *self) {
    static const char *const first_keys[] = {"ph", "name", "cat", "pid", "tid", "ts", "dur", "args", "id", "bp", NULL};
    self->has_events = true;
    while (!self->events.capture.trace->exhausted && gw_json_next_object(&self->json, first_keys)) {
        gw_add_pytorch_event(&self->events, &self->json.scanner);
        /* Kineto writes its own events first, so a long run of others is some other tool's file. */
        if (self->events.known == 0 && self->events.others + self->json.dropped > 100000)
            return;
    }
}

static void read_properties(reader *self) {
    gw_capture *capture = &self->events.capture;
    const gw_json_scanner *scanned = &self->json.scanner;
    while (gw_json_next_object(&self->json, (const char *[]){"id", NULL})) {
        gw_traced_device device = gw_blank_device(capture->source);
        device.ordinal = gw_json_amount(member(scanned, "id"));
        if (member(scanned, "name")->type == GW_JSON_STRING)
            device.name = gw_json_name(member(scanned, "name"), &capture->trace->names);
        device.memory = gw_json_amount(member(scanned, "totalGlobalMem"));
        device.compute_units = gw_json_amount(member(scanned, "numSms"));
        /* AMD's major version is that of its instruction set. */
        if (gw_json_amount(member(scanned, "warpSize")) != 64 &&
            !gw_contains_any(gw_text(capture->trace, device.name), (const char *[]){"AMD", "Radeon", NULL})) {
            device.capability_major = gw_json_amount(member(scanned, "computeMajor"));
            device.capability_minor = gw_json_amount(member(scanned, "computeMinor"));
        }
        capture->trace->exhausted |= !GW_PUSH(self->properties, device);
    }
}

static void read_metadata(reader *self, const char *key) {
    gw_source *source = &self->events.capture.trace->sources.at[self->events.capture.source];
    gw_json_value value;
    self->has_schema |= strcmp(key, "schemaVersion") == 0;
    if (!gw_json_next_value(&self->json, &value))
        return;
    if (strcmp(key, "distributedInfo") == 0) {
        source->rank = gw_json_amount(member(&self->json.scanner, "rank"));
        source->ranks = gw_json_amount(member(&self->json.scanner, "world_size"));
    }
}

static void read_document(reader *self) {
    if (gw_json_enter(&self->json, '[')) {
        read_events(self);
        return;
    }
    char key[32];
    while (gw_json_next_key(&self->json, key, sizeof key)) {
        if (strcmp(key, "traceEvents") == 0 && gw_json_enter(&self->json, '[')) {
            if (self->has_events)
                gw_trace_warn(self->events.capture.trace,
                              "%s holds several traces, which are read as one. Keep each in "
                              "a file of its own.",
                              self->events.capture.label);
            read_events(self);
            if (self->events.known == 0 && self->events.others)
                return;
        } else if (strcmp(key, "deviceProperties") == 0 && gw_json_enter(&self->json, '[')) {
            read_properties(self);
        } else {
            read_metadata(self, key);
        }
    }
}

/* ROCm numbers devices by their place among all processors, so its ids need not match the list of properties. */
static const gw_traced_device *properties_of(const reader *self, int64_t ordinal) {
    bool all_alike = true;
    for (uint32_t i = 0; i < self->properties.count; i++) {
        if (self->properties.at[i].ordinal == ordinal)
            return &self->properties.at[i];
        all_alike &= self->properties.at[i].name == self->properties.at[0].name;
    }
    return all_alike ? self->properties.at : NULL;
}

static void describe_devices(const reader *self) {
    gw_trace *trace = self->events.capture.trace;
    for (uint32_t i = self->events.capture.first_device; i < trace->devices.count; i++) {
        gw_traced_device *device = &trace->devices.at[i];
        const gw_traced_device *known = properties_of(self, device->ordinal);
        if (!known)
            continue;
        device->name = known->name;
        device->memory = known->memory;
        device->compute_units = known->compute_units;
        device->capability_major = known->capability_major;
        device->capability_minor = known->capability_minor;
    }
}

static void report_damage(const reader *self, const char *fault) {
    gw_trace *trace = self->events.capture.trace;
    const char *label = self->events.capture.label;
    int64_t dropped = self->json.dropped + self->events.nameless;
    if (self->json.repaired)
        gw_trace_warn(trace, "%s: repaired %s with invalid JSON (bad bytes, escapes, quotes or numbers).", label,
                      gw_counted(self->json.repaired, "damaged event").text);
    if (dropped)
        gw_trace_warn(trace, "%s: dropped %s that could not be read.", label,
                      gw_counted(dropped, "damaged event").text);
    if (fault || self->json.cut_off)
        gw_trace_warn(trace, "%s is incomplete: %s. The %s before that point were read.", label,
                      fault ? fault : "the file is cut off",
                      gw_counted(self->events.known + self->events.others, "event").text);
    trace->incomplete |= dropped || fault || self->json.cut_off;
}

static gw_status check_content(const reader *self, const char *fault, gw_error *error) {
    if (self->json.status != GW_OK)
        return self->json.status;
    if (self->events.known ||
        (self->has_events && self->has_schema && !self->events.others && !self->json.cut_off && !self->json.dropped))
        return GW_OK;
    if (self->events.others)
        return GW_FAIL(error, GW_ERROR_FORMAT,
                       "this JSON is not a PyTorch profiler trace: none of its events is an "
                       "operator, a runtime call or a kernel");
    if (fault)
        return GW_FAIL(error, GW_ERROR_FORMAT, "%s, before the first event", fault);
    if (self->json.cut_off && self->has_schema)
        return GW_FAIL(error, GW_ERROR_FORMAT, "the file is cut off before its first event");
    if (self->has_events && !self->json.dropped)
        return GW_FAIL(error, GW_ERROR_FORMAT, "the trace is empty: it holds no events");
    return GW_FAIL(error, GW_ERROR_FORMAT, "this is not a PyTorch profiler trace: it has no readable list of events");
}

gw_status gw_read_pytorch(gw_trace *trace, gw_input *input, const char *label, gw_error *error) {
    reader self = {0};
    if (!gw_capture_open(&self.events.capture, trace, GW_API_PYTORCH, label))
        return GW_NO_MEMORY(error);
    gw_json_stream_open(&self.json, input, error);
    bool blank = gw_json_peek(&self.json) < 0 && self.json.status == GW_OK;
    read_document(&self);
    gw_status status = blank ? GW_FAIL(error, GW_ERROR_FORMAT, "the file is empty")
                             : check_content(&self, gw_input_fault(input), error);
    if (status == GW_OK)
        report_damage(&self, gw_input_fault(input));
    describe_devices(&self);
    gw_capture_close(&self.events.capture);
    trace->exhausted |= !gw_map_free(&self.events.places);
    trace->exhausted |= !gw_map_free(&self.events.needs);
    gw_json_stream_close(&self.json);
    free(self.properties.at);
    return status;
}
