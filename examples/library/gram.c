/* AᵀA of a matrix of any size. Under mpirun, each rank takes a share of the rows. */
#include "npy.h"
#include "program.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

typedef struct {
    program program;
    npy_header in;
    int fd, rank, ranks;
    uint64_t first_row;
    double *sums; /* The lower triangle, over all devices. */
} gram;

static gw_status read_at(gram *self, char *to, size_t bytes, uint64_t element) {
    off_t at = (off_t)(self->in.data_offset + element * self->in.element_bytes);
    for (ssize_t got = 0; bytes > 0; bytes -= (size_t)got, to += got, at += got)
        if ((got = pread(self->fd, to, bytes, at)) <= 0) {
            complain(&self->program, "cannot read %s: %s", self->program.in,
                     got ? strerror(errno) : "it has become shorter");
            return GW_ERROR_IO;
        }
    return GW_OK;
}

/* An item is a row. A chunk keeps the file's layout. */
static gw_status read_rows(void *context, uint64_t first, size_t *count, void *to) {
    gram *self = context;
    size_t run = *count * self->in.element_bytes;
    first += self->first_row;
    if (!self->in.column_major)
        return read_at(self, to, run * self->in.columns, first * self->in.columns);
    gw_status status = GW_OK;
    for (uint64_t column = 0; column < self->in.columns && status == GW_OK; column++)
        status = read_at(self, (char *)to + column * run, run, column * self->in.rows + first);
    return status;
}

static gw_status add_rows(gw_queue *queue, const gw_chunk *chunk, void *context) {
    const npy_header *in = &((gram *)context)->in;
    gw_matrix a = {chunk->in[0], chunk->in_count, in->columns,
                   .layout = in->column_major ? GW_COLUMN_MAJOR : GW_ROW_MAJOR};
    gw_matrix total = {chunk->out, in->columns, in->columns, .layout = GW_ROW_MAJOR};
    return gw_syrk(queue, in->element_bytes == 4 ? GW_FLOAT : GW_DOUBLE, GW_LOWER, 1, &a, 1, &total);
}

static gw_status add_total(void *context, uint64_t device, size_t count, const void *total) {
    gram *self = context;
    (void)device, (void)count;
    for (size_t i = 0; i < self->in.columns * self->in.columns; i++)
        self->sums[i] += self->in.element_bytes == 4 ? ((const float *)total)[i] : ((const double *)total)[i];
    return GW_OK;
}

static bool open_input(gram *self) {
    static char start[1 << 15];
    struct stat about;
    self->fd = open(self->program.in, O_RDONLY | O_NONBLOCK);
    ssize_t got = self->fd < 0 || fstat(self->fd, &about) != 0 ? -1 : pread(self->fd, start, sizeof start, 0);
    const char *fault = got < 0 ? strerror(errno) : parse_npy(start, (size_t)got, (uint64_t)about.st_size, &self->in);
    size_t columns = self->in.columns;
    if (!fault && (columns > 1 << 20 || !(self->sums = calloc(columns * columns + 1, sizeof *self->sums))))
        fault = "its columns are too many for the result to fit in memory";
    return !fault || complain(&self->program, "cannot use %s: %s", self->program.in, fault);
}

static bool add_up(gram *self) {
    uint64_t share = (self->in.rows + (uint64_t)self->ranks - 1) / (uint64_t)self->ranks;
    size_t row_bytes = self->in.columns * self->in.element_bytes;
    self->first_row = share * (uint64_t)self->rank;
    uint64_t left = self->in.rows > self->first_row ? self->in.rows - self->first_row : 0;
    gw_stream_source source = {row_bytes, read_rows, self};
    gw_stream_stage stage = {add_rows, self, row_bytes * self->in.columns, .reduces = 1};
    gw_stream stream = {.sources = &source,
                        .source_count = 1,
                        .stages = &stage,
                        .stage_count = 1,
                        .sink = add_total,
                        .context = self,
                        .length = left < share ? left : share};
    return row_bytes == 0 || run_stream(&self->program, stream, self->rank == 0);
}

static void write_result(const gram *self, FILE *file) {
    size_t order = self->in.columns;
    write_npy_header(file, order, order, self->in.element_bytes);
    for (size_t i = 0; i < order; i++)
        for (size_t j = 0; j < order; j++) {
            double wide = self->sums[j <= i ? i * order + j : j * order + i];
            float narrow = (float)wide;
            fwrite(self->in.element_bytes == 4 ? (void *)&narrow : &wide, self->in.element_bytes, 1, file);
        }
}

#ifdef WITH_MPI
/* Whether all ranks have come this far. A rank that left alone would keep the others waiting. */
static bool agree(const gram *self, bool fine) {
    int all = fine;
    if (self->ranks > 1)
        MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return all && fine;
}

/* MPI counts in an int. */
static void gather(gram *self) {
    const size_t most = 1 << 28, count = self->in.columns * self->in.columns;
    for (size_t at = 0; self->ranks > 1 && at < count; at += most)
        MPI_Reduce(self->rank ? self->sums + at : MPI_IN_PLACE, self->sums + at,
                   (int)(count - at < most ? count - at : most), MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
}
#else
#define agree(self, fine) (fine)
#define gather(self) ((void)0)
#endif

int main(int count, char **words) {
    gram self = {.program.name = "gram", .ranks = 1};
    read_options(&self.program, count, words, "[--device ID]... [--explain] IN.npy OUT.npy");
    bool launched = getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMI_RANK") || getenv("PMIX_RANK");
#ifdef WITH_MPI
    int level;
    if (launched) {
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
        MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
        MPI_Comm_size(MPI_COMM_WORLD, &self.ranks);
    }
#else
    if (launched)
        complain(&self.program, "it was built without MPI, so every rank does all of the work");
#endif
    draft output = {0};
    bool fine = agree(&self, open_input(&self) && (self.rank || open_draft(&self.program, &output))) &&
                agree(&self, add_up(&self));
    if (fine)
        gather(&self);
    if (fine && self.rank == 0)
        write_result(&self, output.file);
    if (self.rank == 0)
        fine = close_draft(&self.program, &output, fine);
    free(self.sums);
#ifdef WITH_MPI
    if (launched)
        MPI_Finalize();
#endif
    return !fine;
}
