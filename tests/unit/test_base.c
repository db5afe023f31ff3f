#include "base/demangle.h"
#include "base/sort.h"
#include "base/units.h"
#include "timeline.h"

#include <string.h>

static int64_t microseconds(const char *text) {
    int64_t ns;
    return gw_parse_decimal(text, strlen(text), 3, &ns) ? ns : INT64_MIN;
}

static void decimals_are_exact(void **state) {
    (void)state;
    assert_int_equal(microseconds("1623142623460111.001"), 1623142623460111001);
    assert_int_equal(microseconds("2.24"), 2240);
    assert_int_equal(microseconds("0.0015"), 2);
    assert_int_equal(microseconds("1.5e+2"), 150000);
    assert_int_equal(microseconds("-3"), -3000);
    assert_int_equal(microseconds("0.30000000000000004440892098500626"), 300);
    const char *const refused[] = {"", "-", ".", "NaN", "1e", "1.2.3", "1e30", "9223372036854776", "12x"};
    for (size_t i = 0; i < GW_COUNT(refused); i++)
        assert_true(microseconds(refused[i]) == INT64_MIN);
}

static void times_take_units(void **state) {
    (void)state;
    int64_t ns;
    assert_true(gw_parse_time("1.5ms", &ns) && ns == 1500000);
    assert_true(gw_parse_time("40 µs", &ns) && ns == 40000);
    assert_true(gw_parse_time("2", &ns) && ns == 2 * GW_SECOND);
    assert_true(gw_parse_time("2min", &ns) && ns == 120 * GW_SECOND);
    assert_false(gw_parse_time("1,5s", &ns) || gw_parse_time("-1s", &ns) || gw_parse_time("ms", &ns) ||
                 gw_parse_time("3h", &ns));
}

static void numbers_read_well(void **state) {
    (void)state;
    assert_string_equal(gw_time_words(999600).text, "1.00 ms");
    assert_string_equal(gw_time_words(99960).text, "100 µs");
    assert_string_equal(gw_time_words(-2500).text, "-2.50 µs");
    assert_string_equal(gw_size_words(19267584).text, "19.3 MB");
    assert_string_equal(gw_count_words(-123456).text, "-123,456");
    assert_string_equal(gw_percent_words(0.999).text, ">99%");
    assert_string_equal(gw_counted(1312, "copy").text, "1,312 copies");
    assert_string_equal(gw_counted(1, "launch").text, "1 launch");
}

static void signatures_are_shortened(void **state) {
    (void)state;
    char name[64];
    gw_short_function("void at::(anonymous namespace)::fill<4, f(int)::{lambda()#1}>(int, float*)", name, sizeof name);
    assert_string_equal(name, "at::fill");
    gw_short_function("std::enable_if<(((8)>(0)))&&a::b<c>::d, void>::type a::norm<c, ((1)<(2))>(c*)", name,
                      sizeof name);
    assert_string_equal(name, "a::norm");
    gw_short_function("my kernel <b>", name, sizeof name);
    assert_string_equal(name, "my kernel <b>");
}

static void sorting_is_stable_over_the_whole_range(void **state) {
    (void)state;
    static gw_keyed items[5000];
    uint64_t seed = 3;
    for (uint32_t i = 0; i < GW_COUNT(items); i++)
        items[i] = (gw_keyed){(draw(&seed, 200) - 100) * (INT64_MAX / 100), i};
    assert_true(gw_sort_keyed(items, GW_COUNT(items)));
    for (size_t i = 1; i < GW_COUNT(items); i++)
        assert_true(items[i - 1].key < items[i].key ||
                    (items[i - 1].key == items[i].key && items[i - 1].index < items[i].index));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decimals_are_exact),
        cmocka_unit_test(times_take_units),
        cmocka_unit_test(numbers_read_well),
        cmocka_unit_test(signatures_are_shortened),
        cmocka_unit_test(sorting_is_stable_over_the_whole_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
