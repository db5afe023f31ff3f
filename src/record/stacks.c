/* Unwinding takes microseconds, so it is done once for each call site. The cache remembers where on the stack each
 * return address lay; if the same addresses are in the same places again, it is the same stack. */
#include "record/stacks.h"

#include "base/hash.h"
#include "record/writer.h"

#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unwind.h>

enum { BUCKETS = 16, WAYS = 32, KNOWN_MODULES = 256, FREE_UNWINDS = 2000, NS_PER_UNWIND = 2000000 };

typedef struct {
    const char *function;
    const uintptr_t *frame;
    uint32_t id, count, generation;
    uint32_t slots[GW_FORMAT_MAX_FRAMES]; /* In words above the frame. */
    uint64_t addresses[GW_FORMAT_MAX_FRAMES];
} stack;

typedef struct {
    stack stacks[BUCKETS][WAYS];
    uint32_t next_way[BUCKETS];
    int64_t since, unwinds;
} cache;

typedef struct {
    stack *found;
    uintptr_t first;
    const uintptr_t *callee_frame;
    bool verifiable;
} unwinding;

static pthread_key_t cache_key;
static pthread_once_t cache_key_once = PTHREAD_ONCE_INIT;
static _Thread_local cache *thread_cache;
static _Atomic uint32_t last_id;
static _Atomic uint64_t known_modules[KNOWN_MODULES];

/* Slots are read from the inside out, so each belongs to a frame that the one before has shown to exist. */
__attribute__((no_sanitize_address)) static bool is_current(const stack *known) {
    for (uint32_t i = 0; i < known->count; i++)
        if (known->frame[known->slots[i]] != known->addresses[i])
            return false;
    return true;
}

__attribute__((no_sanitize_address)) static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context,
                                                                            void *data) {
    unwinding *walk = data;
    stack *found = walk->found;
    uintptr_t address = _Unwind_GetIP(context);
    const uintptr_t *top =
        found->frame + (intptr_t)(_Unwind_GetCFA(context) - (uintptr_t)found->frame) / (intptr_t)sizeof *top;
    if (address && (found->count || address == walk->first)) {
        const uintptr_t *slot = top - 1;
        bool sane = top > walk->callee_frame && top - found->frame < 1 << 22;
        while (sane && slot > walk->callee_frame && *slot != address)
            slot--;
        walk->verifiable &= sane && *slot == address;
        found->slots[found->count] = (uint32_t)(slot - found->frame);
        found->addresses[found->count++] = address;
    }
    if (top > walk->callee_frame)
        walk->callee_frame = top;
    return found->count < GW_FORMAT_MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void write_module(const char *name, gw_module_record *record) {
    char *path = realpath(*name ? name : "/proc/self/exe", NULL);
    struct stat info;
    if (path && stat(path, &info) == 0) {
        record->file_size = info.st_size;
        record->file_time = info.st_mtim.tv_sec * 1000000000 + info.st_mtim.tv_nsec;
    }
    gw_write_text(GW_RECORD_MODULE, record, sizeof *record, path ? path : name);
    free(path);
}

static int visit_module(struct dl_phdr_info *module, size_t size, void *data) {
    (void)size;
    const stack *found = data;
    gw_module_record record = {.base = module->dlpi_addr, .start = UINT64_MAX};
    for (int i = 0; i < module->dlpi_phnum; i++) {
        uint64_t start = module->dlpi_addr + module->dlpi_phdr[i].p_vaddr, end = start + module->dlpi_phdr[i].p_memsz;
        if (module->dlpi_phdr[i].p_type == PT_LOAD) {
            record.start = start < record.start ? start : record.start;
            record.end = end > record.end ? end : record.end;
        }
    }
    bool used = false;
    for (uint32_t i = 0; i < found->count; i++)
        used |= found->addresses[i] >= record.start && found->addresses[i] < record.end;
    if (!used)
        return 0;
    uint64_t identity = gw_hash(module->dlpi_name, strlen(module->dlpi_name), record.start + found->generation);
    _Atomic uint64_t *known = &known_modules[gw_hash_mix(record.start, 0) % KNOWN_MODULES];
    if (*known != identity) {
        write_module(module->dlpi_name, &record);
        *known = identity;
    }
    return 0;
}

static bool unwind(stack *found, const void *return_address) {
    unwinding walk = {found, (uintptr_t)return_address, found->frame, true};
    _Unwind_Backtrace(visit_frame, &walk);
    if (found->count == 0)
        return false;
    dl_iterate_phdr(visit_module, found);
    found->id = ++last_id;
    gw_stack_record record = {.id = found->id, .count = found->count};
    gw_write(GW_RECORD_STACK, &record, sizeof record, found->addresses, found->count * sizeof *found->addresses);
    return walk.verifiable;
}

static void free_cache(void *memory) {
    thread_cache = NULL;
    free(memory);
}

static void make_cache_key(void) {
    pthread_key_create(&cache_key, free_cache);
}

static cache *make_cache(void) {
    pthread_once(&cache_key_once, make_cache_key);
    thread_cache = calloc(1, sizeof *thread_cache);
    if (thread_cache) {
        thread_cache->since = gw_now();
        pthread_setspecific(cache_key, thread_cache);
    }
    return thread_cache;
}

uint32_t gw_stack_id(const char *function, const void *return_address) {
    cache *known = thread_cache ? thread_cache : make_cache();
    if (!known)
        return 0;
    const uintptr_t *frame = __builtin_frame_address(0);
    uint32_t generation = gw_writer_generation();
    size_t bucket = gw_hash_mix((uintptr_t)frame ^ (uintptr_t)function, (uintptr_t)return_address) % BUCKETS;
    for (const stack *way = known->stacks[bucket]; way < known->stacks[bucket] + WAYS; way++)
        if (way->frame == frame && way->function == function && way->generation == generation && is_current(way))
            return way->id;
    /* A program with more sites than the cache holds loses some of them, and not its speed. */
    if (known->unwinds > FREE_UNWINDS + (gw_now() - known->since) / NS_PER_UNWIND)
        return 0;
    known->unwinds++;
    stack found = {.function = function, .frame = frame, .generation = generation};
    if (unwind(&found, return_address))
        known->stacks[bucket][known->next_way[bucket]++ % WAYS] = found;
    return found.id;
}
