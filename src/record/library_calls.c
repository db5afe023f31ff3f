/* Records the calls that the auditor relays, with their shapes and types. */
#include "record/audit.h"
#include "record/stacks.h"
#include "record/writer.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* From cudaDataType. */
enum { F32 = 0, F64 = 1, F16 = 2, C32 = 4, C64 = 5 };
enum { PLANS = 1024 };

typedef struct {
    int handle;
    gw_span_record shape;
} plan;

static gw_writer own_writer;
static _Thread_local unsigned depth;
static pthread_mutex_t plans_lock = PTHREAD_MUTEX_INITIALIZER;
static plan plans[PLANS];

static const void *pointer(uintptr_t word) {
    return (const void *)word; /* NOLINT(performance-no-int-to-ptr): arguments are relayed as words. */
}

static int64_t size_in(const gw_binding *binding, uintptr_t word) {
    return binding->wide ? (int64_t)word : (int32_t)word;
}

static uint8_t type_in(uintptr_t word) {
    return (uint32_t)word < GW_TYPE_UNKNOWN ? (uint8_t)word : GW_TYPE_UNKNOWN;
}

static void read_sizes(const gw_binding *binding, const uintptr_t *arguments, gw_span_record *span) {
    const gw_library_function *function = binding->function;
    span->work = (uint8_t)function->work;
    span->batch = function->batch ? size_in(binding, arguments[function->batch]) : 1;
    for (int i = 0; i < 3; i++)
        span->sizes[i] = i < function->size_count ? size_in(binding, arguments[function->sizes + i]) : 1;
}

static void read_blas(const gw_binding *binding, const uintptr_t *arguments, gw_span_record *span) {
    static const char letters[] = "SDHCZ";
    static const uint8_t types[] = {F32, F64, F16, C32, C64, GW_TYPE_UNKNOWN};
    const gw_library_function *function = binding->function;
    uint8_t named = types[strcspn(letters, (char[]){binding->type_letter, 0})];
    read_sizes(binding, arguments, span);
    span->input_type = function->input_type ? type_in(arguments[function->input_type]) : named;
    span->output_type = function->output_type ? type_in(arguments[function->output_type]) : named;
}

static void *symbol_beside(const void *address, const char *name) {
    Dl_info library;
    void *handle = dladdr(address, &library) ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return handle ? dlsym(handle, name) : NULL;
}

/* The layout of the result gives m and n, and that of A has m times k elements whether or not it is transposed. */
static void read_layouts(const gw_binding *binding, const uintptr_t *arguments, gw_span_record *span) {
    enum { TYPE = 0, ROWS = 2, COLUMNS = 3, BATCH = 5 };
    static _Thread_local int (*get)(const void *layout, int attribute, void *value, size_t size, size_t *written);
    static _Thread_local uintptr_t found_for;
    if (found_for != binding->target)
        *(void **)&get = symbol_beside(pointer(found_for = binding->target), "cublasLtMatrixLayoutGetAttribute");
    const void *a = pointer(arguments[binding->function->input_type]),
               *d = pointer(arguments[binding->function->output_type]);
    uint64_t m, n, rows, columns;
    uint32_t input, output, batch;
    size_t written;
    if (!get || !a || !d || get(d, ROWS, &m, 8, &written) || get(d, COLUMNS, &n, 8, &written) ||
        get(a, ROWS, &rows, 8, &written) || get(a, COLUMNS, &columns, 8, &written) ||
        get(a, TYPE, &input, 4, &written) || get(d, TYPE, &output, 4, &written) || get(d, BATCH, &batch, 4, &written))
        return;
    *span = (gw_span_record){.sizes = {(int64_t)m, (int64_t)n, (int64_t)(rows == m ? columns : rows)},
                             .batch = batch,
                             .work = GW_WORK_GEMM,
                             .input_type = type_in(input),
                             .output_type = type_in(output)};
}

static void read_fft_types(const gw_library_function *function, const uintptr_t *arguments, gw_span_record *span) {
    static const uint8_t kinds[][3] = {{0x2a, F32, C32}, {0x2c, C32, F32}, {0x29, C32, C32},
                                       {0x6a, F64, C64}, {0x6c, C64, F64}, {0x69, C64, C64}};
    uint8_t kind = type_in(arguments[function->input_type]);
    span->input_type = function->output_type ? kind : GW_TYPE_UNKNOWN;
    span->output_type = function->output_type ? type_in(arguments[function->output_type]) : GW_TYPE_UNKNOWN;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && !function->output_type; i++) {
        if (kinds[i][0] == kind) {
            span->input_type = kinds[i][1];
            span->output_type = kinds[i][2];
        }
    }
}

/* Pointers among the arguments are followed only if the library has accepted them. */
static void read_plan(const gw_binding *binding, const uintptr_t *arguments, bool accepted, gw_span_record *span) {
    const gw_library_function *function = binding->function;
    bool many = function->form == GW_LIBRARY_FFT_MANY;
    if (many && !accepted)
        return;
    read_sizes(binding, arguments, span);
    read_fft_types(function, arguments, span);
    const void *lengths = pointer(arguments[function->sizes]);
    for (int i = 0; many && i < (int)arguments[1] && i < 3; i++)
        span->sizes[i] = binding->wide ? ((const long long *)lengths)[i] : ((const int *)lengths)[i];
    if (!accepted)
        return;
    int handle = strncmp(binding->name, "cufftPlan", 9) == 0 ? *(const int *)pointer(arguments[0]) : (int)arguments[0];
    pthread_mutex_lock(&plans_lock);
    plans[(unsigned)handle % PLANS] = (plan){handle, *span};
    pthread_mutex_unlock(&plans_lock);
}

static void recall_plan(int handle, gw_span_record *span) {
    pthread_mutex_lock(&plans_lock);
    if (plans[(unsigned)handle % PLANS].handle == handle)
        *span = plans[(unsigned)handle % PLANS].shape;
    pthread_mutex_unlock(&plans_lock);
}

static bool is_ours(const gw_binding *binding) {
    return binding->name[0] == 'M' || (binding->name[0] == 'c') == (own_writer == GW_WRITER_CUDA);
}

static int64_t enter(const gw_binding *binding) {
    return is_ours(binding) && depth++ == 0 ? gw_now() : 0;
}

/* Polls with no work between them are one wait, whether they spin or nap. Gives its start once a poll succeeds, and 0
 * until then. */
static int64_t end_of_polling(const gw_binding *binding, const uintptr_t *arguments, int64_t start, int64_t end) {
    enum { MOST_WORK_NS = 100000, MOST_PAUSE_NS = 20000000 };
    static _Thread_local int64_t first, last, last_cpu;
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    int64_t cpu = used.tv_sec * 1000000000 + used.tv_nsec;
    bool continues = start - last < MOST_PAUSE_NS && cpu - last_cpu - (end - start) < MOST_WORK_NS;
    bool succeeded = *(const int *)pointer(arguments[binding->function->batch]) != 0;
    first = continues ? first : start;
    last = succeeded ? 0 : end;
    last_cpu = cpu;
    return succeeded ? first : 0;
}

/* One library function often calls another, and only the outer one counts. */
static void leave(const gw_binding *binding, int64_t start, const uintptr_t *arguments, int result,
                  const void *return_address) {
    if (!is_ours(binding) || --depth)
        return;
    int saved_errno = errno;
    int64_t end = gw_now();
    gw_span_record span = {0};
    gw_library_form form = binding->function->form;
    if (form == GW_LIBRARY_POLL)
        start = result == 0 ? end_of_polling(binding, arguments, start, end) : 0;
    if (start == 0)
        return;
    if (form == GW_LIBRARY_BLAS)
        read_blas(binding, arguments, &span);
    else if (form == GW_LIBRARY_LT && result == 0)
        read_layouts(binding, arguments, &span);
    else if (form == GW_LIBRARY_FFT_PLAN || form == GW_LIBRARY_FFT_MANY)
        read_plan(binding, arguments, result == 0, &span);
    else if (form == GW_LIBRARY_FFT_RUN)
        recall_plan((int)arguments[0], &span);
    span.start = start;
    span.end = end;
    span.role = form == GW_LIBRARY_FFT_PLAN || form == GW_LIBRARY_FFT_MANY ? GW_SPAN_PREPARES : GW_SPAN_CALLS;
    span.stack = gw_stack_id(binding->name, return_address);
    gw_write_text(GW_RECORD_SPAN, &span, sizeof span, binding->name);
    errno = saved_errno;
}

/* Stands in for the auditor's function where there is no auditor. */
__attribute__((visibility("default"))) void gpuwhy_audit_attach(gw_writer writer, const gw_library_hooks *hooks,
                                                                void (*entry)(void));
void gpuwhy_audit_attach(gw_writer writer, const gw_library_hooks *hooks, void (*entry)(void)) {
    (void)writer, (void)hooks, (void)entry;
}

void gw_record_library_calls(gw_writer writer) {
    static const gw_library_hooks hooks = {enter, leave};
    __typeof__(gpuwhy_audit_attach) *attach;
    own_writer = writer;
    *(void **)&attach = symbol_beside(&hooks, GW_AUDIT_ATTACH);
    if (attach)
        attach(writer, &hooks, gw_relay_entry);
}
