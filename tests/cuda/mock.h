/* A stand-in for the CUDA driver and CUPTI. It tests the recorder's logic, and says nothing about a real GPU.
 *
 * Operations take real time on a simulated device. Variables: MOCK_SUBSCRIBE is the result of cuptiSubscribe,
 * MOCK_OWN_CLOCK refuses the timestamp callback, and MOCK_DROP loses every second kernel record. */
#pragma once

#include <cupti.h>
#include <stdint.h>

#pragma GCC visibility push(default)

/* Stream handles are small numbers. */
void mock_launch(const char *name, int64_t ns, cudaStream_t stream);

typedef struct {
    int64_t start, end; /* On CLOCK_MONOTONIC_RAW. */
    const char *name;
    size_t bytes;
    CUpti_ActivityKind kind;
    uint32_t stream, correlation;
    uint8_t copy_kind;
} mock_work;

/* Set by the mock CUPTI. */
extern void (*mock_on_call)(CUpti_CallbackDomain domain, CUpti_CallbackId id, CUpti_CallbackData *call);
extern void (*mock_on_work)(const mock_work *work);

int64_t mock_now(void);

#pragma GCC visibility pop
