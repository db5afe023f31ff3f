/* What gram and spectrum share: their options, a progress bar, and an output that appears whole or not at all. */
#pragma once

#include <gpuwhy/gpuwhy.h>

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    const char *name, *in, *out;
    const char *ids[GW_MAX_STREAM_PARTS];
    gw_device *devices[GW_MAX_STREAM_PARTS];
    size_t device_count, frame;
    bool explains;
} program;

/* Prints the usage and exits with 2 if the words are wrong. `--frame` is taken only if `frame` has a default. */
void read_options(program *self, int count, char **words, const char *usage);

/* Prints "NAME: MESSAGE", and gives false. */
bool complain(const program *self, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Opens the devices, runs the stream on them with a progress bar, and releases them. */
bool run_stream(program *self, gw_stream stream, bool shows_progress);

typedef struct {
    FILE *file;
    char target[4096]; /* Where links lead. */
    char name[4200];   /* Empty while the file has none, or if it is written in place. */
    bool in_place;
} draft;

bool open_draft(const program *self, draft *output);

/* With `keep`, the draft replaces the output. Otherwise nothing of it stays. */
bool close_draft(const program *self, draft *output, bool keep);
