/* Puts a stub in front of each library function of interest. It has no C library, so that it adds none to the process.
 */
#include "record/audit.h"

#include <link.h>
#include <stdatomic.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))

#define SLOTS 512
#define TEXT(number) #number
#define AS_TEXT(number) TEXT(number)

enum { STUB_BYTES = 16 };

_Static_assert(sizeof(gw_binding) == 64, "the stubs step through the bindings by this size");

__attribute__((used)) static gw_binding bindings[SLOTS];
__attribute__((used)) static void (*_Atomic relay)(void);
static _Atomic unsigned used;
static const gw_library_hooks *_Atomic hooks[GW_RECORDERS];

/* A stub for each slot puts its binding in r11 and jumps on: to a recorder's relay, or while there is none, to the
 * function itself. It leaves no frame on the stack. */
__asm__(".text\n"
        ".balign 16\n"
        "stubs:\n"
        ".set slot, 0\n"
        ".rept " AS_TEXT(SLOTS) "\n"
                                "  endbr64\n"
                                "  lea bindings + 64 * slot(%rip), %r11\n"
                                "  jmp onward\n"
                                "  .balign 16\n"
                                "  .set slot, slot + 1\n"
                                ".endr\n"
                                "onward:\n"
                                "  mov relay(%rip), %r10\n"
                                "  test %r10, %r10\n"
                                "  cmovz (%r11), %r10\n"
                                "  jmp *%r10\n");

extern const char stubs[] __attribute__((visibility("hidden")));

static void attach(gw_writer writer, const gw_library_hooks *recorder, void (*entry)(void)) {
    hooks[writer == GW_WRITER_CUDA] = recorder;
    relay = entry;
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
           contains(known->name, wanted->name) && known->wide == wanted->wide;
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
            return (uintptr_t)&stubs[(size_t)slot * STUB_BYTES];
    slot = slot == SLOTS ? SLOTS : used++;
    if (slot >= SLOTS)
        return sym->st_value;
    gw_match_library_function(symname, &bindings[slot]);
    bindings[slot].hooks = hooks;
    __atomic_store_n(&bindings[slot].target, wanted.target, __ATOMIC_RELEASE);
    return (uintptr_t)&stubs[(size_t)slot * STUB_BYTES];
}
