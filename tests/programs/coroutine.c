/* Calls MPI from the very top of a stack that has nothing readable above it. */
#include "example.h"

#include <mpi.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK = 1 << 20, PAGE = 4096 };

static int status = -1;

static void task(void) {
    status = MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    static ucontext_t here, there;
    MPI_Init(&argc, &argv);
    open_example();
    char *stack = mmap(NULL, STACK + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack + STACK, PAGE, PROT_NONE) != 0 || getcontext(&there) != 0)
        return 1;
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
    there.uc_link = &here;
    makecontext(&there, task, 0);
    swapcontext(&here, &there);
    return status || MPI_Finalize();
}
