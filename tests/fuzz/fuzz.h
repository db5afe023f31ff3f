/* What the fuzz targets share. A broken promise aborts, which is how libFuzzer learns of it. */
#pragma once

#include "base/files.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Most changes of bytes only break a file's frame, so some targets also change whole values. The first function is
 * libFuzzer's own mutation, which a build that only replays neither has nor calls. */
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* A number to put in the place of `old`: an extreme, a neighbour, or one near `other`, which is from the same file. */
uint64_t awkward_number(uint64_t old, uint64_t other, unsigned *seed);

/* A mutator that half the time puts such a number in the place of a run of digits. */
size_t mutate_text(uint8_t *data, size_t size, size_t room, unsigned seed);

#define REQUIRE(condition) ((condition) ? (void)0 : fail_at(#condition, __FILE__, __LINE__))
_Noreturn void fail_at(const char *condition, const char *file, int line);

/* A path in this process's own temporary folder, which must be empty again at exit. */
gw_path scratch_path(const char *name);

/* Writes `spaces` blanks, and then the data. */
void write_file(const char *path, size_t spaces, const void *data, size_t size);

/* Collects one output. The functions that end it check that it is whole JSON, or text that is safe on a terminal. */
FILE *begin_output(void);
void end_json(void);
void end_text(void);

/* Takes the data as files, and reads, reports, predicts and compares as the command line would. "<<file>>" in the data
 * starts the next file, and "<<rank>>" starts one in the next rank's folder. */
void study_files(const uint8_t *data, size_t size, const char *suffix, size_t spaces);
