#include "report/occupancy.h"

#include "base/json_write.h"
#include "base/text.h"
#include "base/units.h"
#include "report/cards.h"

#include <limits.h>
#include <stdarg.h>

enum { LABEL = 20 };

typedef struct {
    char text[400];
} sentence;

typedef struct {
    const gw_architecture *sm;
    gw_resources kernel;
    gw_occupancy now, best;
    int best_block;
    int64_t min_grid;
    sentence verdict, advice[6];
    size_t advice_count;
} answer;

static void append(sentence *words, const char *format, ...) GW_PRINTF(2, 3);
static void append(sentence *words, const char *format, ...) {
    size_t used = strlen(words->text);
    va_list values;
    va_start(values, format);
    vsnprintf(words->text + used, sizeof words->text - used, format, values);
    va_end(values);
}

static sentence *advise(answer *result) {
    return &result->advice[result->advice_count++];
}

static void word_refusal(answer *result) {
    const gw_architecture *sm = result->sm;
    gw_resources kernel = result->kernel;
    gw_resources registers_alone = {kernel.block, kernel.registers, 0};
    append(&result->verdict, "The kernel cannot be launched.");
    if (kernel.block > GW_LARGEST_BLOCK)
        append(&result->verdict, " A block has at most 1,024 threads.");
    if (kernel.registers > sm->registers_per_thread)
        append(&result->verdict, " A thread has at most %d registers.", sm->registers_per_thread);
    else if (kernel.block <= GW_LARGEST_BLOCK && !gw_occupancy_of(sm, registers_alone).blocks)
        append(&result->verdict,
               " Its registers, rounded up as they are dealt out, exceed the %s that a block may have.",
               gw_count_words(sm->registers_per_block).text);
    if (kernel.shared_bytes > sm->shared_kib_per_block * GW_KIB)
        append(&result->verdict, " A block has at most %s bytes of shared memory.",
               gw_count_words(sm->shared_kib_per_block * GW_KIB).text);
}

static void word_verdict(answer *result) {
    static const char *const limits[GW_LIMITERS] = {"the threads that it can hold", "its registers",
                                                    "its shared memory", "the number of blocks that it can hold"};
    const gw_occupancy *now = &result->now;
    append(&result->verdict, "Occupancy is %s: a multiprocessor runs %s of %s at once",
           gw_percent_words(now->occupancy).text, gw_counted(now->blocks, "block").text,
           gw_counted(result->kernel.block, "thread").text);
    int named = 0;
    for (int i = 0; i < GW_LIMITERS && now->occupancy < 1; i++)
        if (now->allowed[i] == now->blocks)
            append(&result->verdict, "%s%s", named++ ? " and by " : ", limited by ", limits[i]);
    append(&result->verdict, "%s", now->occupancy < 1 ? "." : ", and is full.");
}

static void advise_cut(answer *result) {
    gw_resources cut = result->kernel;
    if (!gw_cut_for_another_block(result->sm, &cut))
        return;
    gw_occupancy then = gw_occupancy_of(result->sm, cut);
    bool registers = cut.registers != result->kernel.registers,
         shared = cut.shared_bytes != result->kernel.shared_bytes;
    sentence *words = advise(result);
    append(words, "With at most ");
    if (registers)
        append(words, "%d registers a thread%s", (int)cut.registers, shared ? " and " : "");
    if (shared)
        append(words, "%s bytes of shared memory a block", gw_count_words(cut.shared_bytes).text);
    append(words, ", occupancy would be %s (%s).", gw_percent_words(then.occupancy).text,
           gw_counted(then.blocks, "block").text);
    if (registers)
        append(words, " __launch_bounds__ or -maxrregcount caps registers, but spilling can cost more than it gains.");
}

static bool needs_opt_in(const answer *result) {
    return result->kernel.shared_bytes > GW_SHARED_WITHOUT_OPT_IN &&
           result->kernel.shared_bytes <= result->sm->shared_kib_per_block * GW_KIB;
}

static void word_advice(answer *result) {
    gw_resources kernel = result->kernel;
    if (result->best.occupancy > result->now.occupancy)
        append(advise(result), "With blocks of %s threads, occupancy would be %s%s.",
               gw_count_words(result->best_block).text, gw_percent_words(result->best.occupancy).text,
               kernel.shared_bytes ? ", if a block's shared memory stays the same" : "");
    advise_cut(result);
    if (result->now.blocks && kernel.block % GW_WARP)
        append(advise(result), "The block is no multiple of 32, so %d of the 32 lanes of its last warp are idle.",
               GW_WARP - (int)(kernel.block % GW_WARP));
    if (needs_opt_in(result))
        append(advise(result), "Above 48 KiB, shared memory must be dynamic and the kernel must opt in, or its launch "
                               "fails: set cudaFuncAttributeMaxDynamicSharedMemorySize with cudaFuncSetAttribute.");
    if (kernel.registers < 0 && result->now.blocks)
        append(advise(result),
               "Registers are taken to be no limit. `nvcc -Xptxas -v` prints the number for --registers.");
}

static answer answer_for(const gw_card *card, gw_resources kernel) {
    answer result = {.sm = gw_architecture_of(card->capability_major, card->capability_minor), .kernel = kernel};
    result.now = gw_occupancy_of(result.sm, kernel);
    kernel.block = result.best_block = gw_best_block(result.sm, kernel);
    result.best = gw_occupancy_of(result.sm, kernel);
    result.min_grid =
        result.best_block && card->multiprocessors > 0 ? result.best.blocks * card->multiprocessors : GW_UNKNOWN;
    if (result.now.blocks)
        word_verdict(&result);
    else
        word_refusal(&result);
    word_advice(&result);
    return result;
}

static void row(const gw_page *page, const char *label, const char *text) {
    fputs("  ", page->out);
    gw_page_left(page, label, LABEL);
    gw_page_last(page, text, SIZE_MAX);
}

static void write_figures(const gw_page *page, const gw_card *card, const answer *result) {
    static const char *const limits[GW_LIMITERS] = {"threads", "registers", "shared memory", "the block limit"};
    sentence allowed = {""}, best = {""}, grid = {""};
    for (int i = 0; i < GW_LIMITERS && result->kernel.block <= GW_LARGEST_BLOCK; i++)
        if (result->now.allowed[i] != INT_MAX && (i != GW_BY_SHARED_MEMORY || result->kernel.shared_bytes))
            append(&allowed, "%s%d by %s", i ? ", " : "", result->now.allowed[i], limits[i]);
    if (*allowed.text)
        row(page, "blocks that fit", allowed.text);
    append(&best, "%s threads, for %s occupancy", gw_count_words(result->best_block).text,
           gw_percent_words(result->best.occupancy).text);
    row(page, "best block", result->best_block ? best.text : "none can be launched");
    if (result->min_grid > 0)
        append(&grid, "%s of that size, to fill the card", gw_counted(result->min_grid, "block").text);
    else
        append(&grid, "%s of that size for each multiprocessor", gw_counted(result->best.blocks, "block").text);
    if (result->best_block)
        row(page, "least grid", grid.text);
    row(page, "units", gw_units_of(card).text);
}

void gw_write_occupancy_text(const gw_page *page, const gw_card *card, gw_resources kernel) {
    answer result = answer_for(card, kernel);
    sentence title = {""};
    append(&title, "%s%sompute capability %d.%d", card->name, *card->name ? ", c" : "C", result.sm->major,
           result.sm->minor);
    gw_page_paragraph(page, GW_STYLE_STRONG, 0, title.text);
    if (*card->note)
        gw_page_paragraph(page, GW_STYLE_FAINT, 0, card->note);
    fputc('\n', page->out);
    gw_page_paragraph(page, result.now.blocks ? GW_STYLE_PLAIN : GW_STYLE_WARNING, 0, result.verdict.text);
    fputc('\n', page->out);
    write_figures(page, card, &result);
    fputc('\n', page->out);
    for (size_t i = 0; i < result.advice_count; i++)
        gw_page_paragraph(page, GW_STYLE_PLAIN, 0, result.advice[i].text);
    gw_page_paragraph(
        page, GW_STYLE_FAINT, 0,
        "The number of \"cores\" changes no launch. Occupancy helps to hide waits for memory, but more of "
        "it is not always faster: time the change.");
}

void gw_write_occupancy_json(FILE *out, const gw_card *card, gw_resources kernel) {
    answer result = answer_for(card, kernel);
    gw_json_writer json = {.out = out};
    gw_json_open(&json, NULL, '{');
    gw_json_put_integer(&json, "schema", 1);
    gw_json_put_text(&json, "card", *card->name ? card->name : NULL);
    gw_json_put_text(&json, "note", *card->note ? card->note : NULL);
    gw_put_units(&json, card);
    gw_json_put_amount(&json, "block", kernel.block);
    gw_json_put_amount(&json, "registers", kernel.registers);
    gw_json_put_amount(&json, "shared_bytes", kernel.shared_bytes);
    gw_json_put_flag(&json, "launchable", result.now.blocks);
    gw_json_put_flag(&json, "needs_opt_in", needs_opt_in(&result));
    gw_json_put_real(&json, "occupancy", result.now.occupancy);
    gw_json_put_amount(&json, "blocks_per_sm", result.now.blocks);
    gw_json_put_text(&json, "limiter", gw_limiter_key(result.now.limiter));
    gw_json_put_amount(&json, "best_block", result.best_block ? result.best_block : GW_UNKNOWN);
    gw_json_put_real(&json, "best_occupancy", result.best_block ? result.best.occupancy : -1);
    gw_json_put_amount(&json, "min_grid", result.min_grid);
    gw_json_put_text(&json, "verdict", result.verdict.text);
    gw_json_open(&json, "advice", '[');
    for (size_t i = 0; i < result.advice_count; i++)
        gw_json_put_text(&json, NULL, result.advice[i].text);
    gw_json_close(&json, ']');
    gw_json_close(&json, '}');
}
