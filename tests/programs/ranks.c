/* Ranks that work and then meet. Arguments: the slow rank, and 1 if it is slow on its device, or 0 if on its host. */
#include "example.h"

#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static float add_by_polling(float own) {
    float sum = 0;
    MPI_Request request;
    MPI_Iallreduce(&own, &sum, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, &request);
    for (int done = 0; !done; usleep(50))
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return sum;
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    bool slow = rank == argument(argc, argv, 1, -1), on_device = argument(argc, argv, 2, 0);
    example ex = open_example();
    cl_mem data = make_buffer(&ex, sizeof(float));
    cl_kernel kernel = make_work(ex.program, data, 0, 1, slow && on_device ? 40000000 : 100000);
    float sum = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    for (int step = 0; step < 20; step++) {
        if (slow && !on_device)
            usleep(50000);
        CHECK(LAUNCH(ex.queue, kernel));
        float own = read_float(&ex, data, 0) > 0 ? (float)rank : 0;
        if (on_device)
            MPI_Allreduce(&own, &sum, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
        else
            sum = add_by_polling(own);
    }
    if (rank == 0)
        printf("%g\n", sum);
    return MPI_Finalize();
}
