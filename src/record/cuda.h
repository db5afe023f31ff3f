/* The CUDA recorder. The driver loads it through CUDA_INJECTION64_PATH, and it loads CUPTI. */
#pragma once

#include "record/writer.h"

#include <cupti.h>

#define GW_EXPORT __attribute__((visibility("default")))

/* Only the last two are optional. */
typedef struct {
    __typeof__(cuptiSubscribe) *Subscribe;
    __typeof__(cuptiEnableDomain) *EnableDomain;
    __typeof__(cuptiEnableCallback) *EnableCallback;
    __typeof__(cuptiGetCallbackName) *GetCallbackName;
    __typeof__(cuptiGetTimestamp) *GetTimestamp;
    __typeof__(cuptiActivityRegisterCallbacks) *ActivityRegisterCallbacks;
    __typeof__(cuptiActivityEnable) *ActivityEnable;
    __typeof__(cuptiActivityFlushAll) *ActivityFlushAll;
    __typeof__(cuptiActivityGetNextRecord) *ActivityGetNextRecord;
    __typeof__(cuptiActivityGetNumDroppedRecords) *ActivityGetNumDroppedRecords;
    __typeof__(cuptiActivityRegisterTimestampCallback) *ActivityRegisterTimestampCallback;
    __typeof__(cuptiGetStreamIdEx) *GetStreamIdEx;
} gw_cupti_functions;

extern gw_cupti_functions gw_cupti;

/* False if the program was not started by gpuwhy. May be called more than once. */
bool gw_open_cuda_writer(void);

/* Leaves a message for the report. */
void gw_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Finds a CUPTI that suits the driver, and subscribes to it. If there is none, it leaves a note and gives false. */
bool gw_subscribe(CUpti_CallbackFunc callback, CUpti_SubscriberHandle *subscriber);

/* A function of the driver that has loaded us, or NULL. */
void *gw_driver_function(const char *name);

void CUPTIAPI gw_on_cuda_call(void *context, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *information);
void gw_watch_cuda_calls(CUpti_SubscriberHandle subscriber);

/* The calling thread's CUDA calls are the recorder's own until the second function is called. */
void gw_hide_cuda_calls(void);
void gw_show_cuda_calls(void);

/* False, with a note, if CUPTI refuses. */
bool gw_watch_cuda_work(void);

/* Has CUPTI hand over its records. With `all`, also those of work that has not ended. */
void gw_flush_cuda_work(bool all);

/* Records every device's properties, once. False while the driver is not ready. */
bool gw_describe_cuda_devices(void);
