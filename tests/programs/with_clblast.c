/* A matrix times a vector, through CLBlast. */
#include "example.h"

#include <clblast_c.h>
#include <stdio.h>

enum { ROWS = 96, COLUMNS = 64 };

int main(void) {
    example ex = open_example();
    size_t bytes = sizeof(float) * ROWS * COLUMNS;
    cl_mem ones = make_buffer(&ex, bytes), result = make_buffer(&ex, ROWS * sizeof(float));
    CHECK(clEnqueueFillBuffer(ex.queue, ones, &(float){1}, sizeof(float), 0, bytes, 0, NULL, NULL));
    for (int i = 0; i < 2; i++)
        CHECK((cl_int)CLBlastSgemv(CLBlastLayoutColMajor, CLBlastTransposeNo, ROWS, COLUMNS, 0.5F, ones, 0, ROWS, ones,
                                   0, 1, 2, result, 0, 1, &ex.queue, NULL));
    printf("%g\n", read_float(&ex, result, 0));
    return 0;
}
