/* With an auditor, glibc sizes its static thread-local storage before it has seen the program's libraries, and then
 * refuses to start a program whose libraries need much of it, as ThreadSanitizer does. The launcher adds some room. If
 * that will not do, the process is started again without auditors, before any of its code has run. */
#include "record/audit.h"

#include <link.h>
#include <sys/syscall.h>

static char **arguments, **environment;
static size_t needed;
static bool running;

__attribute__((constructor)) static void remember(int count, char **words, char **variables) {
    (void)count;
    arguments = words;
    environment = variables;
}

static long system_call(long number, const void *first, const void *second, uintptr_t third) {
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
    return number;
}

static bool names_auditors(const char *variable) {
    const char *name = "LD_AUDIT=";
    while (*name && *name == *variable++)
        name++;
    return !*name;
}

static void start_again(void) {
    static char program[4096];
    if (!environment || system_call(SYS_readlink, "/proc/self/exe", program, sizeof program - 1) <= 0)
        return;
    bool found = false;
    for (char **variable = environment; *variable; variable++) {
        if (names_auditors(*variable)) {
            *variable = "LD_AUDIT=";
            found = true;
        }
    }
    if (found)
        system_call(SYS_execve, program, arguments, (uintptr_t)environment);
}

static bool wants_static_storage(const struct link_map *map) {
    for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_FLAGS && (entry->d_un.d_val & DF_STATIC_TLS))
            return true;
    return false;
}

void gw_check_storage(const struct link_map *map) {
    enum { USUAL_ALIGNMENT = 64 };
    if (running || !*map->l_name || !map->l_addr || !wants_static_storage(map))
        return;
    const char *image = (const char *)map->l_addr; /* NOLINT(performance-no-int-to-ptr) */
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(image + header->e_phoff);
    for (int i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_TLS)
            needed +=
                segments[i].p_align > USUAL_ALIGNMENT ? GW_STATIC_TLS_BYTES : segments[i].p_memsz + USUAL_ALIGNMENT;
    /* glibc's own reserve of 512 bytes has to stay for libraries that are opened later. */
    if (needed > GW_STATIC_TLS_BYTES - 512)
        start_again();
}

__attribute__((visibility("default"))) void la_activity(uintptr_t *cookie, unsigned int flag) {
    (void)cookie;
    running |= flag == LA_ACT_CONSISTENT;
}
