/* Runtime and driver calls. They are taken from CUPTI's callbacks, and not from its records, because a callback runs
 * on the calling thread: it has the stack and the arguments, and what it writes survives a crash. */
#include "record/cuda.h"
#include "record/digest.h"
#include "record/stacks.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

typedef enum {
    PLAIN,
    IGNORED,
    SITED,
    ALLOCATES,
    FREES,
    COPIES,
    UPLOADS,
    DOWNLOADS,
    RECORDS_EVENT,
    JOINS,
    AWAITS_STREAM,
    AWAITS_EVENT,
    RESETS
} role;

/* The first arguments, which cuda_layouts.c checks against the headers. */
typedef struct {
    void *first, *second;
    size_t size;
    int kind;
} arguments;

enum { MOST_IDS = 2048, MOST_DEPTH = 8, MOST_DELICATE = 256 };

typedef struct {
    uint64_t start, size;
} range;

/* Matched in order against the name after "cuda" or "cu". A name that ends in _ must end there, but for its version. */
static const struct {
    const char *start;
    role role;
} ROLES[] = {{"GetDevice_", IGNORED},
             {"GetLastError", IGNORED},
             {"PeekAtLastError", IGNORED},
             {"CtxGet", IGNORED},
             {"CtxSetCurrent", IGNORED},
             {"CtxPushCurrent", IGNORED},
             {"CtxPopCurrent", IGNORED},
             {"DeviceGetAttribute", IGNORED},
             {"DevicePrimaryCtxGetState", IGNORED},
             {"GetProcAddress", IGNORED},
             {"StreamIsCapturing", IGNORED},
             {"StreamGet", IGNORED},
             {"PointerGet", IGNORED},
             {"KernelGet", IGNORED},
             {"Malloc_", ALLOCATES},
             {"MallocHost_", ALLOCATES},
             {"MallocManaged_", ALLOCATES},
             {"MallocAsync_", ALLOCATES},
             {"HostAlloc_", ALLOCATES},
             {"MemAlloc_", ALLOCATES},
             {"MemAllocHost_", ALLOCATES},
             {"MemAllocManaged_", ALLOCATES},
             {"MemAllocAsync_", ALLOCATES},
             {"MemHostAlloc_", ALLOCATES},
             {"Free_", FREES},
             {"FreeHost_", FREES},
             {"FreeAsync_", FREES},
             {"MemFree", FREES},
             {"Memcpy_", COPIES},
             {"MemcpyAsync_", COPIES},
             {"MemcpyHtoD", UPLOADS},
             {"MemcpyDtoH", DOWNLOADS},
             {"EventRecord", RECORDS_EVENT},
             {"StreamWaitEvent", JOINS},
             {"StreamSynchronize", AWAITS_STREAM},
             {"EventSynchronize", AWAITS_EVENT},
             {"DeviceReset", RESETS},
             {"DevicePrimaryCtxRe", RESETS},
             {"CtxDestroy", RESETS},
             {"Launch", SITED},
             {"Graph", SITED},
             {"Mem", SITED},
             {"Malloc", SITED},
             {"Host", SITED},
             {"DeviceSynchronize", SITED},
             {"CtxSynchronize", SITED},
             {"ModuleLoad", SITED},
             {"LibraryLoad", SITED}};

static range delicate[MOST_DELICATE];
static _Atomic unsigned delicate_count;
static uint8_t roles[2][MOST_IDS];
static _Thread_local struct {
    unsigned depth, hidden;
    int64_t starts[MOST_DEPTH];
    uint32_t correlation; /* Of the outermost call. */
} self;

static role role_of(const char *name, bool driver) {
    name += strncmp(name, "cuda", 4) == 0 ? 4 : 2;
    for (size_t i = 0; i < sizeof ROLES / sizeof *ROLES; i++) {
        size_t length = strlen(ROLES[i].start);
        bool whole = ROLES[i].start[length - 1] == '_';
        if (strncmp(name, ROLES[i].start, length - whole) != 0 ||
            (whole && name[length - 1] && name[length - 1] != '_'))
            continue;
        role found = ROLES[i].role;
        /* The driver's cuMemcpy has no direction, its first versions have sizes of 32 bits, and Retain is no reset. */
        bool old = strstr(name, "_v2") == NULL && (found == UPLOADS || found == DOWNLOADS ||
                                                   !strcmp(name, "MemAlloc") || !strcmp(name, "MemAllocHost"));
        return driver && (found == COPIES || old || strstr(name, "Retain")) ? SITED : found;
    }
    return PLAIN;
}

void gw_watch_cuda_calls(CUpti_SubscriberHandle subscriber) {
    for (int driver = 0; driver < 2; driver++) {
        CUpti_CallbackDomain domain = driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API;
        const char *name;
        for (uint32_t id = 1; id < MOST_IDS; id++)
            if (gw_cupti.GetCallbackName(domain, id, &name) == CUPTI_SUCCESS && name && strncmp(name, "cu", 2) == 0)
                roles[driver][id] = (uint8_t)role_of(name, driver);
        gw_cupti.EnableDomain(1, subscriber, domain);
        /* Frameworks ask such things many times for each launch. */
        for (uint32_t id = 1; id < MOST_IDS; id++)
            if (roles[driver][id] == IGNORED)
                gw_cupti.EnableCallback(0, subscriber, domain, id);
    }
}

void gw_hide_cuda_calls(void) {
    self.hidden++;
}

void gw_show_cuda_calls(void) {
    self.hidden--;
}

/* Reading write-combined memory is very slow, and reading managed memory moves it to the host. */
static void note_delicate(const char *function, void *const *words, const gw_cuda_call_record *record) {
    bool combined = strstr(function, "HostAlloc") && ((uintptr_t)words[2] & cudaHostAllocWriteCombined);
    if (!combined && !strstr(function, "Managed"))
        return;
    unsigned index = delicate_count++;
    if (index < MOST_DELICATE)
        delicate[index] = (range){record->address, (uint64_t)record->bytes};
}

static bool is_delicate(uint64_t address) {
    unsigned count = delicate_count;
    for (unsigned i = 0; i < count && i < MOST_DELICATE; i++)
        if (address - delicate[i].start < delicate[i].size)
            return true;
    return count > MOST_DELICATE;
}

/* With unified addressing a copy works even if its stated direction is wrong, so the source may be device memory. */
static bool is_readable(void *data, size_t size) {
    char bytes[2];
    struct iovec to = {bytes, 2}, ends[] = {{data, 1}, {(char *)data + size - 1, 1}};
    return process_vm_readv(getpid(), &to, 1, ends, 2, 0) == 2;
}

static void describe_copy(const arguments *given, bool up, gw_cuda_call_record *record) {
    enum { LEAST_SAMPLED = 4096 };
    record->address = (uintptr_t)given->first;
    record->source = (uintptr_t)given->second;
    record->bytes = (int64_t)given->size;
    if (up && given->size >= LEAST_SAMPLED && !is_delicate(record->source) && is_readable(given->second, given->size))
        record->digest = gw_upload_digest(given->second, given->size);
}

static uint64_t stream_id(const CUpti_CallbackData *call, void *stream) {
    uint32_t id;
    bool known = gw_cupti.GetStreamIdEx &&
                 gw_cupti.GetStreamIdEx(call->context, stream, strstr(call->functionName, "_ptsz") != NULL, &id) ==
                     CUPTI_SUCCESS;
    return known ? id : UINT64_MAX;
}

static void describe(role what, const CUpti_CallbackData *call, gw_cuda_call_record *record) {
    const arguments *given = call->functionParams;
    void *const *words = call->functionParams;
    if (what == ALLOCATES) {
        record->address = words[0] ? *(const uint64_t *)words[0] : 0;
        record->bytes = (int64_t)(uintptr_t)words[1];
        note_delicate(call->functionName, words, record);
    } else if (what == FREES) {
        record->address = (uintptr_t)words[0];
    } else if (what == COPIES || what == UPLOADS || what == DOWNLOADS) {
        describe_copy(given, what == UPLOADS || (what == COPIES && given->kind == cudaMemcpyHostToDevice), record);
    } else if (what == RECORDS_EVENT || what == AWAITS_EVENT) {
        record->event = (uintptr_t)words[0];
        record->stream = what == RECORDS_EVENT ? stream_id(call, words[1]) : UINT64_MAX;
    } else if (what == JOINS || what == AWAITS_STREAM) {
        record->stream = stream_id(call, words[0]);
        record->event = what == JOINS ? (uintptr_t)words[1] : UINT64_MAX;
    }
}

static void write_call(role what, const CUpti_CallbackData *call, int64_t start, const void *return_address) {
    gw_cuda_call_record fields = {.start = start,
                                  .end = gw_now(),
                                  .stream = UINT64_MAX,
                                  .event = UINT64_MAX,
                                  .bytes = -1,
                                  .correlation = call->correlationId};
    /* The few plain calls that return something other than a status, such as a text, cannot fail in a way that matters.
     */
    fields.failed = what != PLAIN && call->functionReturnValue && *(const int *)call->functionReturnValue != 0;
    gw_sample_cpu(fields.end);
    if (!fields.failed && call->functionParams && self.depth == 0)
        describe(what, call, &fields);
    if (what != PLAIN && what != RECORDS_EVENT && what != JOINS && self.depth == 0)
        fields.stack = gw_stack_id(call->functionName, return_address);
    gw_cuda_call_record *record = gw_writer_reserve(sizeof fields, call->functionName, &fields.function);
    if (!record)
        return;
    int64_t own = gw_now() - fields.end;
    fields.tracer_ns = own < UINT32_MAX ? (uint32_t)own : UINT32_MAX;
    *record = fields;
    gw_writer_commit(GW_RECORD_CUDA_CALL);
}

static void enter(role what, const CUpti_CallbackData *call) {
    /* A context takes its unread records with it. */
    if (what == RESETS && self.depth == 0)
        gw_flush_cuda_work(false);
    int64_t now = gw_now();
    self.correlation = self.depth ? self.correlation : call->correlationId;
    if (self.depth < MOST_DEPTH)
        self.starts[self.depth] = gw_sample_cpu(now) ? gw_now() : now;
    self.depth++;
}

/* A driver call inside a runtime call matters only if work may be known by its id. The call during which the recorder
 * was loaded has no entry. */
void CUPTIAPI gw_on_cuda_call(void *context, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              const void *information) {
    (void)context;
    const CUpti_CallbackData *call = information;
    bool driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
    role what = id < MOST_IDS ? roles[driver][id] : SITED;
    if ((!driver && domain != CUPTI_CB_DOMAIN_RUNTIME_API) || what == IGNORED || self.hidden)
        return;
    int saved_errno = errno;
    self.hidden++;
    if (call->callbackSite == CUPTI_API_ENTER)
        enter(what, call);
    else if (self.depth && --self.depth < MOST_DEPTH &&
             (self.depth == 0 || (what != PLAIN && call->correlationId != self.correlation)))
        write_call(what, call, self.starts[self.depth], __builtin_return_address(0));
    self.hidden--;
    errno = saved_errno;
}
