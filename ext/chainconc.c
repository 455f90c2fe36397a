/* The entry points, which register everything on a connection. */
#include "api/connection.h"
#include "api/table_function.h"
#include "base/collations.h"
#include "ledger/table.h"
#include "source/fetcher.h"

#include "chainconc.h"

#include <pthread.h>

SQLITE_EXTENSION_INIT1

/* One for each file of api/ that declares functions, in the order of chainconc_help. */
// clang-format off
#define EACH_GROUP(X) \
    X(LEDGER_FUNCTIONS) \
    X(EDGE_FUNCTIONS) \
    X(LABEL_FUNCTIONS) \
    X(IMPORT_FUNCTIONS) \
    X(READ_FUNCTIONS) \
    X(SPECIFICATION_FUNCTIONS) \
    X(SPEC_LORENZ_FUNCTIONS) \
    X(PARTICIPANT_FUNCTIONS) \
    X(SERIES_FUNCTIONS) \
    X(CHANGE_FUNCTIONS) \
    X(RULE_FUNCTIONS) \
    X(ACTIVITY_FUNCTIONS) \
    X(DISTRIBUTION_FUNCTIONS) \
    X(DEGREE_FUNCTIONS) \
    X(LORENZ_FUNCTIONS) \
    X(DEPOSIT_FUNCTIONS) \
    X(AGGREGATE_FUNCTIONS) \
    X(STATISTICS_FUNCTIONS) \
    X(MARKOV_FUNCTIONS) \
    X(CLOSURE_FUNCTIONS) \
    X(CLUSTER_FUNCTIONS) \
    X(REPLAY_FUNCTIONS) \
    X(CENTRALITY_FUNCTIONS) \
    X(COMMUNITY_FUNCTIONS) \
    X(OVERWRITE_FUNCTIONS) \
    X(EMBEDDING_FUNCTIONS) \
    X(ROLE_FUNCTIONS) \
    X(DRIFT_FUNCTIONS) \
    X(EVALUATION_FUNCTIONS) \
    X(BROKER_FUNCTIONS) \
    X(LINK_FUNCTIONS) \
    X(REPORT_FUNCTIONS) \
    X(ABOUT_FUNCTIONS)
// clang-format on

#define DECLARE(group) extern const FunctionGroup group;
#define ADDRESS_OF(group) &(group),
EACH_GROUP(DECLARE)
const FunctionGroup *const FUNCTION_GROUPS[] = {EACH_GROUP(ADDRESS_OF) NULL};

enum { OLDEST_SQLITE = 3040000 };

static int register_table(sqlite3 *db, Connection *connection, const TableFunction *table) {
    Registration *data = registration_new(connection, table);
    if (!data) return SQLITE_NOMEM;
    return sqlite3_create_module_v2(db, table->name, &TABLE_FUNCTION_MODULE, data,
                                    registration_free);
}

static int register_arity(sqlite3 *db, Connection *connection, const SqlFunction *f, int arity) {
    static const int FLAGS[] = {[EFFECT_NONE] = SQLITE_INNOCUOUS | SQLITE_DETERMINISTIC,
                                [EFFECT_READS] = SQLITE_INNOCUOUS,
                                [EFFECT_WRITES] = SQLITE_DIRECTONLY};
    Registration *data = registration_new(connection, f);
    if (!data) return SQLITE_NOMEM;
    int flags = SQLITE_UTF8 | FLAGS[f->effect];
    if (f->inverse)
        return sqlite3_create_window_function(db, f->name, arity, flags, data, f->step, f->final,
                                              f->value, f->inverse, registration_free);
    return sqlite3_create_function_v2(db, f->name, arity, flags, data, f->scalar, f->step, f->final,
                                      registration_free);
}

static int register_group(sqlite3 *db, Connection *connection, const FunctionGroup *group,
                          bool with_files) {
    int code = SQLITE_OK;
    for (const TableFunction *table = group->tables; !code && table && table->name; table++)
        if (with_files || !table->touches_files) code = register_table(db, connection, table);
    for (const SqlFunction *f = group->functions; !code && f && f->name; f++) {
        if (!with_files && f->effect == EFFECT_WRITES) continue;
        int fewest = f->max_arguments < 0 ? -1 : f->min_arguments;
        for (int arity = fewest; !code && arity <= f->max_arguments; arity++)
            code = register_arity(db, connection, f, arity);
    }
    return code;
}

/* Registering again would fail while a statement runs, as one does during load_extension(). */
static bool already_loaded(sqlite3 *db) {
    sqlite3_stmt *statement = NULL;
    int code = sqlite3_prepare_v2(db, "SELECT chainconc_version()", -1, &statement, NULL);
    sqlite3_finalize(statement);
    if (code != SQLITE_OK) sqlite3_exec(db, "", NULL, NULL, NULL); /* clears the error */
    return code == SQLITE_OK;
}

/* Defined only in the static library, by hosts/linked.c. */
__attribute__((weak, visibility("hidden"))) extern const sqlite3_api_routines LINKED_ROUTINES;

/* Other threads may be calling through them, or loading the library too. */
static void adopt_routines(const sqlite3_api_routines *api) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (sqlite3_api != api) sqlite3_api = api;
    pthread_mutex_unlock(&lock);
}

static int register_all(sqlite3 *db, char **error, const sqlite3_api_routines *api,
                        bool with_files) {
    if (&LINKED_ROUTINES) api = &LINKED_ROUTINES;
    if (!api || !db) return SQLITE_MISUSE;
    adopt_routines(api);
    if (sqlite3_libversion_number() < OLDEST_SQLITE) {
        if (error)
            *error = sqlite3_mprintf("chainconc needs SQLite 3.40 or later, and this is %s",
                                     sqlite3_libversion());
        return SQLITE_ERROR;
    }
    if (already_loaded(db)) return SQLITE_OK;
    Connection *connection = connection_new();
    if (!connection) return SQLITE_NOMEM;
    int code = collations_register(db);
    if (!code) code = fetcher_register(db);
    if (!code) code = ledger_register(db);
    for (const FunctionGroup *const *group = FUNCTION_GROUPS; !code && *group; group++)
        code = register_group(db, connection, *group, with_files);
    connection_release(connection);
    return code;
}

int sqlite3_chainconc_init(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
    return register_all(db, error, api, true);
}

int chainconc_analysis_init(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
    return register_all(db, error, api, false);
}
