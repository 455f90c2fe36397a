/* The header's calls, from a program that links the static library. Prints what it finds. */
#include <chainconc.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

/* Names that the library uses inside, and LAPACK's. A host must be free to have them too. */
int failed, context_new, dgeqrf_, xerbla_;

typedef struct {
    sqlite3 *db;
    pthread_t thread;
    bool interrupts, heard, strayed, open;
} Listener;

static void listen_to(void *arg, const char *task, double fraction) {
    Listener *listener = arg;
    listener->heard = true;
    listener->open = task != NULL;
    listener->strayed |=
        !(fraction >= 0 && fraction <= 1) || !pthread_equal(pthread_self(), listener->thread);
    if (listener->interrupts && task) sqlite3_interrupt(listener->db);
}

static int print_row(void *label, int count, char **cells, char **names) {
    (void)count, (void)names;
    return printf("%s %s\n", (char *)label, cells[0]) < 0;
}

static void show(sqlite3 *db, char *label, const char *sql) {
    if (sqlite3_exec(db, sql, print_row, label, NULL))
        printf("%s {%s}\n", label, sqlite3_errmsg(db));
}

static void import(sqlite3 *db, Listener *listener, const char *label) {
    listener->heard = false;
    int code =
        sqlite3_exec(db, "SELECT import_transfers('token', 'big/transfers.csv')", NULL, NULL, NULL);
    printf("%s {code %d heard %d strayed %d open %d}\n", label, code, listener->heard,
           listener->strayed, listener->open);
}

static sqlite3 *open_database(void) {
    sqlite3 *db;
    sqlite3_open(":memory:", &db);
    return db;
}

static void watch_imports(sqlite3 *db, sqlite3 *other) {
    const char *create = "CREATE VIRTUAL TABLE token USING ledger(decimals=18)";
    Listener listener = {db, pthread_self(), .interrupts = true};
    show(db, "create", create);
    show(other, "create", create);
    chainconc_progress_handler(db, listen_to, &listener);
    import(db, &listener, "interrupted");
    show(db, "rows_kept", "SELECT count(*) FROM token");
    listener.interrupts = false;
    import(db, &listener, "watched");
    import(other, &listener, "other_connection");
    chainconc_progress_handler(db, NULL, NULL);
    import(db, &listener, "unwatched");
}

int main(void) {
    sqlite3 *db = open_database(), *bare = open_database();
    printf("version {%s %s}\n", chainconc_version(), CHAINCONC_VERSION);
    printf("too_early %d\n", chainconc_progress_handler(db, NULL, NULL));
    printf("register %d\n", chainconc_register(db));
    printf("again %d\n", chainconc_register(db));
    printf("unregistered %d\n", chainconc_progress_handler(bare, NULL, NULL));
    show(db, "slope",
         "SELECT round(ols(column2, column1) ->> '$.coefficients[1]', 9) "
         "FROM (VALUES (0, 1), (1, 3), (2, 8))");

    sqlite3_auto_extension((void (*)(void))sqlite3_chainconc_init);
    sqlite3 *other = open_database();
    show(other, "automatic", "SELECT hhi(column1) FROM (VALUES (1), (3))");
    watch_imports(db, other);

    sqlite3_reset_auto_extension();
    printf("closed %d\n", sqlite3_close(db) | sqlite3_close(bare) | sqlite3_close(other));
    printf("bytes_left %lld\n", sqlite3_memory_used());
    return 0;
}
