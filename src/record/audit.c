/* Puts a relay in front of each library function of interest. It has no C library, so that it adds none to the process.
 */
#include "record/audit.h"

#include <link.h>
#include <stdatomic.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))

enum { SLOTS = 256, RECORDERS = 2 };

static gw_binding bindings[SLOTS];
static _Atomic unsigned used;
static const gw_library_hooks *_Atomic hooks[RECORDERS];

/* On x86-64 a function ignores surplus arguments, so one signature serves all that are relayed. Those
 * beyond the real ones are whatever the registers and the caller's frame hold. */
#define EACH(make, from)                                                                                               \
    make(from##0), make(from##1), make(from##2), make(from##3), make(from##4), make(from##5), make(from##6),           \
        make(from##7)
#define WORDS(make) EACH(make, 0), EACH(make, 01), EACH(make, 02)
#define PARAMETER(octal) uintptr_t word##octal
#define WORD(octal) word##octal
#define ELEMENT(octal) words[octal]

typedef int relayed(WORDS(PARAMETER), double alpha, double beta);

__attribute__((noinline)) static int relay(const gw_binding *binding, const uintptr_t *words, double alpha, double beta,
                                           const void *return_address) {
    const gw_library_hooks *attached[RECORDERS] = {hooks[0], hooks[1]};
    int64_t starts[RECORDERS];
    for (int i = 0; i < RECORDERS; i++)
        starts[i] = attached[i] ? attached[i]->enter(binding) : 0;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers. */
    int result = ((relayed *)binding->target)(WORDS(ELEMENT), alpha, beta);
    for (int i = 0; i < RECORDERS; i++)
        if (attached[i])
            attached[i]->leave(binding, starts[i], words, result, return_address);
    return result;
}

/* A relay is told apart from the others only by its address, so there is one for each slot. */
#define DEFINE(octal)                                                                                                  \
    static int relay##octal(WORDS(PARAMETER), double alpha, double beta) {                                             \
        return relay(&bindings[octal], (const uintptr_t[]){WORDS(WORD)}, alpha, beta, __builtin_return_address(0));    \
    }
#define ADDRESS(octal) relay##octal,
#define EIGHT(make, from)                                                                                              \
    make(from##0) make(from##1) make(from##2) make(from##3) make(from##4) make(from##5) make(from##6) make(from##7)
#define SIXTY_FOUR(make, from)                                                                                         \
    EIGHT(make, from##0)                                                                                               \
    EIGHT(make, from##1)                                                                                               \
    EIGHT(make, from##2)                                                                                               \
    EIGHT(make, from##3) EIGHT(make, from##4) EIGHT(make, from##5) EIGHT(make, from##6) EIGHT(make, from##7)
#define ALL(make) SIXTY_FOUR(make, 00) SIXTY_FOUR(make, 01) SIXTY_FOUR(make, 02) SIXTY_FOUR(make, 03)

ALL(DEFINE)

static relayed *const RELAYS[SLOTS] = {ALL(ADDRESS)};

static void attach(gw_writer writer, const gw_library_hooks *recorder) {
    hooks[writer == GW_WRITER_CUDA] = recorder;
}

static bool contains(const char *text, const char *part) {
    for (; *text; text++) {
        size_t same = 0;
        while (part[same] && text[same] == part[same])
            same++;
        if (!part[same])
            return true;
    }
    return false;
}

EXPORT unsigned int la_version(unsigned int version) {
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

EXPORT unsigned int la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie) {
    static const char *const libraries[] = {"libcublas", "libcufft", "libclblast", "libmpi", "libgpuwhy"};
    (void)cookie;
    gw_check_storage(map);
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries && lmid == LM_ID_BASE; i++)
        if (contains(map->l_name, libraries[i]))
            return LA_FLG_BINDFROM | LA_FLG_BINDTO;
    return LA_FLG_BINDFROM;
}

/* A library that was unloaded may leave its addresses to another, so the name has to agree too. */
static bool is_bound(const gw_binding *known, const gw_binding *wanted) {
    return __atomic_load_n(&known->target, __ATOMIC_ACQUIRE) == wanted->target && known->function == wanted->function &&
           known->type_letter == wanted->type_letter && known->wide == wanted->wide;
}

EXPORT uintptr_t la_symbind64(Elf64_Sym *sym, unsigned int ndx, uintptr_t *refcook, uintptr_t *defcook,
                              unsigned int *flags, const char *symname) {
    (void)ndx, (void)refcook, (void)defcook;
    *flags |= LA_SYMB_NOPLTENTER | LA_SYMB_NOPLTEXIT;
    if (*symname == 'g' && contains(symname, GW_AUDIT_ATTACH))
        return (uintptr_t)attach;
    gw_binding wanted = {.target = sym->st_value};
    if (!wanted.target || !gw_match_library_function(symname, &wanted))
        return sym->st_value;
    unsigned slot = 0;
    for (; slot < used && slot < SLOTS; slot++)
        if (is_bound(&bindings[slot], &wanted))
            return (uintptr_t)RELAYS[slot];
    slot = slot == SLOTS ? SLOTS : used++;
    if (slot >= SLOTS)
        return sym->st_value;
    gw_match_library_function(symname, &bindings[slot]);
    __atomic_store_n(&bindings[slot].target, wanted.target, __ATOMIC_RELEASE);
    return (uintptr_t)RELAYS[slot];
}
