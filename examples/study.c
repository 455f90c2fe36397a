/* The range of a token's HHI, from a program with chainconc built in. Needs `make install`.
 *
 *     cc study.c -o study $(pkg-config --cflags --libs chainconc)
 *     ./study DIRECTORY      which holds transfers.csv, balances.csv and labels.csv
 */
#include <chainconc.h>
#include <stdio.h>

static const char STUDY[] = "CREATE VIRTUAL TABLE token USING ledger(decimals=18);"
                            "SELECT import_transfers('token', ?1 || '/transfers.csv');"
                            "SELECT import_balances('token', ?1 || '/balances.csv');"
                            "SELECT import_labels('token', ?1 || '/labels.csv');";

static void show_progress(void *stream, const char *task, double fraction) {
    if (task)
        fprintf(stream, "\r%-12s %3.0f%%", task, 100 * fraction);
    else
        fprintf(stream, "\r%17s\r", "");
}

static int import(sqlite3 *db, const char *directory) {
    int code = SQLITE_OK;
    for (const char *rest = STUDY; *rest && code == SQLITE_OK;) {
        sqlite3_stmt *statement;
        code = sqlite3_prepare_v2(db, rest, -1, &statement, &rest);
        if (code != SQLITE_OK) break;
        if (sqlite3_bind_parameter_count(statement))
            sqlite3_bind_text(statement, 1, directory, -1, SQLITE_STATIC);
        sqlite3_step(statement);
        code = sqlite3_finalize(statement);
    }
    return code;
}

static int print_ranges(sqlite3 *db) {
    sqlite3_stmt *ranges;
    int code = sqlite3_prepare_v2(
        db, "SELECT layer, low, high FROM spec_range('token') WHERE statistic = 'hhi'", -1, &ranges,
        NULL);
    if (code != SQLITE_OK) return code;
    while (sqlite3_step(ranges) == SQLITE_ROW)
        printf("%s HHI: %.1f to %.1f\n", sqlite3_column_text(ranges, 0),
               sqlite3_column_double(ranges, 1), sqlite3_column_double(ranges, 2));
    return sqlite3_finalize(ranges);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: study DIRECTORY (chainconc %s)\n", chainconc_version());
        return 2;
    }
    sqlite3 *db;
    int code = sqlite3_open(":memory:", &db);
    if (code == SQLITE_OK) code = chainconc_register(db);
    if (code == SQLITE_OK) code = chainconc_progress_handler(db, show_progress, stderr);
    if (code == SQLITE_OK) code = import(db, argv[1]);
    if (code == SQLITE_OK) code = print_ranges(db);
    if (code != SQLITE_OK) fprintf(stderr, "study: %s\n", sqlite3_errmsg(db));
    sqlite3_close(db);
    return code != SQLITE_OK;
}
