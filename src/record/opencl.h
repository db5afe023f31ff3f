/* What the parts of the OpenCL layer share. */
#pragma once

#include "record/writer.h"

#include <CL/cl_layer.h>

/* The functions of the next layer, or of the driver. */
extern cl_icd_dispatch gw_cl;

/* Each part puts its own functions into the layer's table. */
void gw_hook_queues(cl_icd_dispatch *table);
void gw_hook_programs(cl_icd_dispatch *table);
void gw_hook_memory(cl_icd_dispatch *table);
void gw_hook_copies(cl_icd_dispatch *table);
void gw_hook_launches(cl_icd_dispatch *table);
void gw_hook_waits(cl_icd_dispatch *table);

void gw_describe_device(cl_device_id device);

/* One intercepted call, between GW_BEGIN and one of the gw_end functions. */
typedef struct {
    gw_command_record record;
    const char *function;
    const void *return_address;
    const cl_event *waits;
    cl_event event; /* Commands always get an event of ours, whether or not the program wants one. */
    int saved_errno;
} gw_cl_call;

#define GW_BEGIN(call, function, kind) gw_begin(call, function, kind, __builtin_return_address(0))

void gw_begin(gw_cl_call *call, const char *function, gw_call_kind kind, const void *return_address);

/* Stamps the end, so that the work of describing the call is not counted as part of it. The gw_end functions do
 * this themselves if it has not been done. */
void gw_returned(gw_cl_call *call);

void gw_set_waits(gw_cl_call *call, cl_uint count, const cl_event *events);

/* Records a call that queued nothing. Each of these gives back its status or its object. */
cl_int gw_end(gw_cl_call *call, cl_int status);
void *gw_end_create(gw_cl_call *call, void *object);

/* Records a command, and hands its event to the program if `wanted` is not NULL. */
cl_int gw_end_command(gw_cl_call *call, cl_int status, cl_command_queue queue, cl_uint wait_count,
                      const cl_event *waits, cl_event *wanted);

/* Takes over a reference to a command's event, and records its times once it has ended. */
void gw_watch(cl_event event);
bool gw_is_watched(cl_event event);

/* Records the commands that have ended. Only a call that may block can wait for another thread that is doing so:
 * any other may be running in a callback, under the driver's locks. */
void gw_collect(bool may_block);

void gw_start_watching(void);
