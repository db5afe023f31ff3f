#include "model/tensors.h"

#include "base/text.h"

#include <stdlib.h>

/* Gives the item after `*at`, which is at the array's bracket or at a comma; or NULL at the end. */
static const char *next_item(const char **at, size_t *length) {
    if (**at != '[' && **at != ',')
        return NULL;
    const char *start = *at + 1 + strspn(*at + 1, " \t\r\n"), *end = start;
    bool quoted = false;
    for (int depth = 0; *end && (quoted || depth > 0 || (*end != ',' && *end != ']')); end++) {
        quoted ^= *end == '"';
        depth += quoted ? 0 : (*end == '[') - (*end == ']');
    }
    *at = end;
    *length = (size_t)(end - start);
    return end > start ? start : NULL;
}

static gw_numbers read_numbers(const char *text, size_t length) {
    gw_numbers numbers = {0};
    int brackets = 0;
    for (const char *at = text, *end = text + length; at < end;) {
        size_t step = gw_starts_with(at, "True") ? 4 : gw_starts_with(at, "False") ? 5 : strspn(at, "0123456789");
        brackets += *at == '[';
        if (brackets > 1 || step > 15 || (step && numbers.count == GW_MAX_RANK) ||
            (!step && !strchr("[], \"\t\r\n", *at)))
            return (gw_numbers){.count = -1};
        if (step)
            numbers.at[numbers.count++] = *at == 'T' ? 1 : strtoll(at, NULL, 10);
        at += step ? step : 1;
    }
    return numbers;
}

static void read_type(const char *text, size_t length, gw_operand *operand) {
    static const struct {
        const char *name;
        int bytes;
        bool is_float;
    } types[] = {{"\"float\"", 4, true},
                 {"\"double\"", 8, true},
                 {"\"c10::Half\"", 2, true},
                 {"\"c10::BFloat16\"", 2, true},
                 {"\"c10::Float8", 1, true},
                 {"\"c10::complex<float>", 8, true},
                 {"\"c10::complex<double>", 16, true},
                 {"\"long", 8, false},
                 {"\"__int64\"", 8, false},
                 {"\"int\"", 4, false},
                 {"\"short", 2, false},
                 {"\"signed char\"", 1, false},
                 {"\"unsigned char\"", 1, false},
                 {"\"bool\"", 1, false}};
    for (size_t i = 0; i < GW_COUNT(types); i++)
        if (length >= strlen(types[i].name) && gw_starts_with(text, types[i].name)) {
            operand->bytes = types[i].bytes;
            operand->is_float = types[i].is_float;
            operand->is_complex = strstr(types[i].name, "complex");
        }
}

void gw_read_inputs(const char *shapes, const char *types, const char *details, gw_operator_inputs *inputs) {
    memset(inputs, 0, sizeof *inputs);
    size_t length;
    for (const char *item; inputs->count < GW_MAX_OPERANDS && (item = next_item(&shapes, &length));) {
        gw_operand *operand = &inputs->at[inputs->count++];
        operand->sizes = read_numbers(item, length);
        if ((item = next_item(&types, &length)))
            read_type(item, length, operand);
        if ((item = next_item(&details, &length))) {
            operand->detail = read_numbers(item, length);
            operand->is_flag = gw_starts_with(item, "\"True") || gw_starts_with(item, "\"False");
        }
    }
}

double gw_elements(const gw_numbers *sizes, int first) {
    double count = 1;
    for (int i = first; i < sizes->count; i++)
        count *= (double)sizes->at[i];
    return count;
}

double gw_stored_elements(const gw_operand *operand) {
    double count = 1;
    for (int i = 0; i < operand->sizes.count; i++)
        if (operand->detail.count != operand->sizes.count || operand->detail.at[i] != 0 || operand->sizes.at[i] == 0)
            count *= (double)operand->sizes.at[i];
    return count;
}
