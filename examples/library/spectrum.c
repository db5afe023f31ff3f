/* Keeps every 1.5th sample of a signal, and writes the Fourier transform of each whole frame of the rest.
 * Both files are raw pairs of floats, as numpy's complex64.tofile writes them; "-" is a pipe. */
#include "program.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { SAMPLE_BYTES = 2 * sizeof(float) };

typedef struct {
    program program;
    FILE *in;
    draft out;
} spectrum;

static gw_status read_samples(void *context, uint64_t first, size_t *count, void *to) {
    spectrum *self = context;
    size_t bytes = fread(to, 1, *count * SAMPLE_BYTES, self->in);
    *count = bytes / SAMPLE_BYTES;
    if (!ferror(self->in) && bytes % SAMPLE_BYTES == 0)
        return GW_OK;
    complain(&self->program, "cannot read sample %llu of %s: %s", (unsigned long long)first + *count, self->program.in,
             ferror(self->in) ? strerror(errno) : "the file ends within it");
    return GW_ERROR_IO;
}

static gw_status decimate(gw_queue *queue, const gw_chunk *chunk, void *context) {
    (void)context;
    return gw_decimate(queue, GW_COMPLEX_FLOAT, 3, 2, chunk->out_first, &(gw_vector){chunk->in[0], chunk->in_count, 0},
                       &(gw_vector){chunk->out, chunk->out_count, 0});
}

static gw_status transform(gw_queue *queue, const gw_chunk *chunk, void *frame) {
    return gw_fft(queue, GW_COMPLEX_FLOAT, *(size_t *)frame, 0, &(gw_vector){chunk->in[0], chunk->in_count, 0},
                  &(gw_vector){chunk->out, chunk->out_count, 0});
}

static gw_status write_spectra(void *context, uint64_t first, size_t count, const void *results) {
    spectrum *self = context;
    (void)first;
    return fwrite(results, SAMPLE_BYTES, count, self->out.file) == count ||
                   complain(&self->program, "cannot write %s: %s", self->program.out, strerror(errno))
               ? GW_OK
               : GW_ERROR_IO;
}

int main(int count, char **words) {
    spectrum self = {.program = {"spectrum", .frame = 1024}};
    read_options(&self.program, count, words, "[--device ID]... [--frame N] [--explain] IN OUT");
    size_t frame = self.program.frame;
    struct stat about;
    self.in = strcmp(self.program.in, "-") == 0 ? stdin : fopen(self.program.in, "r");
    if (!self.in || fstat(fileno(self.in), &about) != 0)
        return !complain(&self.program, "cannot read %s: %s", self.program.in, strerror(errno));
    bool sized = self.in != stdin && S_ISREG(about.st_mode) && about.st_size > 0 && about.st_size % SAMPLE_BYTES == 0;
    gw_stream_source source = {SAMPLE_BYTES, read_samples, &self};
    gw_stream_stage stages[] = {{decimate, NULL, SAMPLE_BYTES, .takes = 3, .gives = 2, .takes_rest = 1},
                                {transform, &frame, SAMPLE_BYTES, .takes = frame, .gives = frame}};
    gw_stream stream = {.sources = &source,
                        .source_count = 1,
                        .stages = stages,
                        .stage_count = 2,
                        .sink = write_spectra,
                        .context = &self,
                        .length = sized ? (uint64_t)about.st_size / SAMPLE_BYTES : GW_UNTIL_END};
    bool fine = open_draft(&self.program, &self.out) && run_stream(&self.program, stream, true);
    fclose(self.in);
    return !close_draft(&self.program, &self.out, fine);
}
