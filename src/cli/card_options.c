/* From the options --card, --on, --peak and --bandwidth to cards. */
#include "cli/cli.h"

#include "analyze/cards.h"
#include "base/quantity.h"
#include "base/text.h"
#include "device/backend.h"

#include <sys/stat.h>

static gw_status card_in_profile(const char *path, gw_card *card, gw_error *error) {
    gw_profile profiles[8];
    size_t count, chosen = 0;
    gw_status status = gw_read_profiles(path, profiles, GW_COUNT(profiles), &count, error);
    if (status != GW_OK)
        return status;
    for (size_t i = (size_t)gw_min((int64_t)count, GW_COUNT(profiles)); i-- > 0;)
        chosen = profiles[i].is_gpu ? i : chosen;
    *card = gw_card_of_profile(&profiles[chosen]);
    if (count > 1)
        gw_card_add_note(card, "The file holds %zu devices, of which %s was taken.", count, profiles[chosen].id);
    return GW_OK;
}

static gw_status card_in_trace(const char *path, gw_card *card, gw_error *error) {
    gw_study study;
    gw_status status = gw_load(&path, 1, &(gw_arguments){.report.selection = GW_SELECT_ALL}, &study, error);
    if (status == GW_OK && study.report.account.device_count == 0)
        status = GW_FAIL(error, GW_ERROR_FORMAT, "%s holds no device work, so it cannot stand for a card", path);
    if (status == GW_OK)
        *card = gw_card_of_device(&study.trace, study.report.account.devices[0].device, error);
    gw_study_free(&study);
    return status;
}

static bool is_profile(const char *path) {
    char head[4096] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        head[fread(head, 1, sizeof head - 1, file)] = '\0';
        fclose(file);
    }
    return strstr(head, "\"profile_version\"") || strstr(head, "\"ceilings\"");
}

static gw_status card_of_device(const char *id, gw_card *card, gw_error *error) {
    gw_device device;
    if (gw_device_inspect(id, &device) != GW_OK)
        return GW_FAIL(error, GW_ERROR_UNAVAILABLE, "%s", gw_last_error());
    const gw_device_info *info = &device.info;
    *card =
        gw_card_of_properties(&(gw_properties){info->name, info->driver, !info->is_gpu, info->capability_major,
                                               info->capability_minor, info->multiprocessors, info->clock_hz,
                                               info->memory_bytes, info->cache_bytes, (int64_t)info->peak_bytes_per_s},
                              error);
    if (*error->message)
        gw_mention("%s. It is ignored.", error->message);
    if (!card->flops[GW_F32].origin && !card->memory.origin)
        return GW_FAIL(error, GW_ERROR_UNAVAILABLE, "the ceilings of %s are unknown: run `gpuwhy probe --device %s`",
                       id, id);
    return GW_OK;
}

/* The catalogue comes first, so that a folder named "a100" does not change what that name means. */
gw_status gw_resolve_card(const char *text, gw_card *card, gw_error *error) {
    struct stat about;
    if (strcmp(text, "cpu") == 0 || gw_starts_with_any(text, (const char *[]){"cuda:", "opencl:", NULL}))
        return card_of_device(text, card, error);
    gw_status status = gw_card_named(text, card, error);
    if ((status == GW_OK && !strchr(text, '/')) || stat(text, &about) != 0)
        return status;
    return S_ISREG(about.st_mode) && is_profile(text) ? card_in_profile(text, card, error)
                                                      : card_in_trace(text, card, error);
}

static gw_status take_peak(const char *text, gw_precision precision, gw_card_choice *choice, gw_error *error) {
    const char *equals = strchr(text, '=');
    if (equals && !gw_precision_named(text, (size_t)(equals - text), &precision))
        return GW_FAIL(error, GW_ERROR_ARGUMENT, "\"%s\" names no type: use f32, f64, f16, bf16 or tf32", text);
    return gw_read_rate(equals ? equals + 1 : text, GW_OPERATIONS, &choice->flops[precision], error);
}

gw_status gw_choose_card(const gw_arguments *arguments, gw_precision precision, gw_card_choice *choice,
                         gw_error *error) {
    *choice = (gw_card_choice){.has_card = arguments->card};
    gw_status status = arguments->card ? gw_resolve_card(arguments->card, &choice->card, error) : GW_OK;
    for (size_t i = 0; i < arguments->peaks.count && status == GW_OK; i++)
        status = take_peak(arguments->peaks.at[i], precision, choice, error);
    if (status == GW_OK && arguments->bandwidth)
        status = gw_read_rate(arguments->bandwidth, GW_BYTES, &choice->bytes_per_s, error);
    return status;
}

/* A kernel's name may hold commas and equals signs, so the figures are taken from the end. */
static gw_status take_work(const char *text, gw_stated_work *work, gw_error *error) {
    const char *equals = strrchr(text, '=');
    char figures[200], *rest = figures;
    snprintf(figures, sizeof figures, "%s", equals ? equals + 1 : "");
    const char *flops = strsep(&rest, ","), *bytes = strsep(&rest, ",");
    gw_precision precision = GW_F32;
    if (!equals || equals == text || !bytes || (rest && !gw_precision_named(rest, strlen(rest), &precision)))
        return GW_FAIL(error, GW_ERROR_ARGUMENT,
                       "\"%s\" is not KERNEL=FLOPS,BYTES or KERNEL=FLOPS,BYTES,TYPE, as in saxpy=2e6,12MB,f32", text);
    *work = (gw_stated_work){text, (size_t)(equals - text), {.precision = (int)precision}};
    gw_status status = gw_read_amount(flops, GW_OPERATIONS, &work->job.work.flops, error);
    return status == GW_OK ? gw_read_amount(bytes, GW_BYTES, &work->job.work.bytes, error) : status;
}

gw_status gw_read_card_options(gw_arguments *arguments, gw_error *error) {
    static gw_stated_work works[GW_COUNT(arguments->works.at)];
    static gw_card targets[GW_MAX_TARGETS];
    gw_report_options *report = &arguments->report;
    gw_status status = gw_choose_card(arguments, GW_F32, &report->rating.choice, error);
    report->rating.works = works;
    report->targets = targets;
    for (size_t i = 0; i < arguments->works.count && status == GW_OK; i++)
        status = take_work(arguments->works.at[i], &works[report->rating.work_count++], error);
    for (size_t i = 0; i < arguments->targets.count && status == GW_OK; i++)
        status = gw_resolve_card(arguments->targets.at[i], &targets[report->target_count++], error);
    return status;
}
