/* The readers of Nsight Systems and nvprof. Changed bytes of a database would only exercise SQLite, so the input is
 * its tables as text: a line "#TABLE|column|column", then a line "value|value" for each row. */
#include "fuzz.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    return mutate_text(data, size, room, seed);
}

/* Gives the statement that adds a row, or NULL if the names will not do. */
static sqlite3_stmt *make_table(sqlite3 *database, char *names) {
    const char *table = strsep(&names, "|");
    sqlite3_str *create = sqlite3_str_new(NULL), *insert = sqlite3_str_new(NULL);
    sqlite3_str_appendf(create, "CREATE TABLE \"%w\" (unread", table);
    sqlite3_str_appendf(insert, "INSERT INTO \"%w\" VALUES (0", table);
    while (names) {
        sqlite3_str_appendf(create, ", \"%w\"", strsep(&names, "|"));
        sqlite3_str_appendall(insert, ", ?");
    }
    sqlite3_str_appendall(create, ")");
    sqlite3_str_appendall(insert, ")");
    sqlite3_stmt *statement = NULL;
    if (sqlite3_exec(database, sqlite3_str_value(create), NULL, NULL, NULL) == SQLITE_OK)
        sqlite3_prepare_v2(database, sqlite3_str_value(insert), -1, &statement, NULL);
    sqlite3_free(sqlite3_str_finish(create));
    sqlite3_free(sqlite3_str_finish(insert));
    return statement;
}

/* A value is a whole number, a text, or NULL if it is empty. */
static void add_row(sqlite3_stmt *insert, char *values) {
    sqlite3_clear_bindings(insert);
    for (int column = 1; values; column++) {
        char *value = strsep(&values, "|"), *end;
        long long number = strtoll(value, &end, 10);
        if (*end)
            sqlite3_bind_text(insert, column, value, -1, NULL);
        else if (*value)
            sqlite3_bind_int64(insert, column, number);
    }
    sqlite3_step(insert);
    sqlite3_reset(insert);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    sqlite3 *database;
    sqlite3_stmt *insert = NULL;
    REQUIRE(text && sqlite3_open(":memory:", &database) == SQLITE_OK);
    sqlite3_exec(database, "PRAGMA page_size = 512; BEGIN", NULL, NULL, NULL);
    for (char *rest = text; rest;) {
        char *line = strsep(&rest, "\n");
        if (*line == '#') {
            sqlite3_finalize(insert);
            insert = make_table(database, line + 1);
        } else if (insert && *line) {
            add_row(insert, line);
        }
    }
    sqlite3_finalize(insert);
    sqlite3_exec(database, "COMMIT", NULL, NULL, NULL);
    sqlite3_int64 length;
    uint8_t *file = sqlite3_serialize(database, "main", &length, 0);
    /* The file's size chooses the options, so zeroes after its last page make that follow the text's. */
    size_t padding = size % 512;
    uint8_t *padded = file ? calloc(1, (size_t)length + padding) : NULL;
    if (padded)
        study_files(memcpy(padded, file, (size_t)length), (size_t)length + padding, ".sqlite", 0);
    free(padded);
    sqlite3_free(file);
    sqlite3_close(database);
    free(text);
    return 0;
}
