/* `old_host LIBRARY` starts the extension as SQLite 3.39 would, and prints its complaint. Of the
 * host's routines only these three are there, so a call to any other crashes. */
#define SQLITE_CORE
#include <dlfcn.h>
#include <sqlite3ext.h>
#include <stdio.h>

static int version_number(void) {
    return 3039004;
}

static const char *version(void) {
    return "3.39.4";
}

int main(int count, char **words) {
    static const sqlite3_api_routines ROUTINES = {
        .libversion = version, .libversion_number = version_number, .mprintf = sqlite3_mprintf};
    void *library = count == 2 ? dlopen(words[1], RTLD_NOW) : NULL;
    sqlite3_loadext_entry start;
    sqlite3 *db;
    char *error = NULL;
    if (!library || sqlite3_open(":memory:", &db)) return 2;
    *(void **)&start = dlsym(library, "sqlite3_chainconc_init");
    if (start(db, &error, &ROUTINES) == SQLITE_ERROR) puts(error);
    sqlite3_free(error);
    return sqlite3_close(db);
}
