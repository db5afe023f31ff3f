#include "cli/cli.h"

#include <string.h>

static const gw_verb *const VERBS[] = {&GW_RUN,   &GW_REPORT, &GW_DIFF,  &GW_PREDICT,  &GW_EXPLAIN,  &GW_DEVICES,
                                       &GW_PROBE, &GW_BENCH,  &GW_CARDS, &GW_ESTIMATE, &GW_OCCUPANCY};

static void print_overview(FILE *out) {
    fputs("gpuwhy says where a GPU program's time went, and what each change would save.\n\nUsage:\n", out);
    for (size_t i = 0; i < GW_COUNT(VERBS); i++)
        fprintf(out, "  gpuwhy %s %s\n      %s\n", VERBS[i]->name, VERBS[i]->usage, VERBS[i]->summary);
    fputs("  gpuwhy VERB --help\n  gpuwhy --version\n", out);
}

int main(int count, char **words) {
    if (count < 2) {
        print_overview(stderr);
        return GW_EXIT_USAGE;
    }
    if (strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0 || strcmp(words[1], "help") == 0) {
        print_overview(stdout);
        return GW_EXIT_DONE;
    }
    if (strcmp(words[1], "--version") == 0) {
        printf("gpuwhy %s\nRecords %s.\n", gw_version(),
               GW_HAS_CUDA ? "CUDA and OpenCL" : "OpenCL only: it was built without CUDA's headers");
        return GW_EXIT_DONE;
    }
    for (size_t i = 0; i < GW_COUNT(VERBS); i++) {
        if (strcmp(words[1], VERBS[i]->name) != 0)
            continue;
        gw_arguments arguments;
        int status = gw_parse_arguments(VERBS[i], count - 1, words + 1, &arguments);
        return status >= 0 ? status : VERBS[i]->run(&arguments);
    }
    return gw_misuse(NULL, "unknown verb \"%s\"", words[1]);
}
