#include "api/connection.h"

#include "base/parallel.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_DEFAULT_THREADS = 8 };

static int default_threads(void) {
    cpu_set_t allowed;
    if (!sqlite3_threadsafe() || sched_getaffinity(0, sizeof allowed, &allowed)) return 1;
    return MIN(CPU_COUNT(&allowed), MOST_DEFAULT_THREADS);
}

Connection *connection_new(void) {
    Connection *connection = sqlite3_malloc(sizeof *connection);
    if (connection)
        *connection = (Connection){1, default_threads(), .progress = isatty(STDERR_FILENO)};
    return connection;
}

void connection_release(Connection *connection) {
    if (--connection->references == 0) sqlite3_free(connection);
}

Registration *registration_new(Connection *connection, const void *declaration) {
    Registration *registration = sqlite3_malloc(sizeof *registration);
    if (!registration) return NULL;
    *registration = (Registration){connection, declaration};
    connection->references++;
    return registration;
}

void registration_free(void *registration) {
    connection_release(((Registration *)registration)->connection);
    sqlite3_free(registration);
}

typedef struct {
    sqlite3 *db;
    Listener listener;
    sqlite3_stmt *idle;
    double next_drawing; /* 0 until progress is first reported */
    bool drawn;
} Watch;

/* Stepping any statement notices sqlite3_interrupt and drives the host's progress handler. */
static int poll_connection(void *arg) {
    Watch *watch = arg;
    int code = SQLITE_OK;
    if (!watch->idle) code = sqlite3_prepare_v2(watch->db, "SELECT 1", -1, &watch->idle, NULL);
    if (code != SQLITE_OK) return code;
    sqlite3_step(watch->idle);
    return sqlite3_reset(watch->idle);
}

static void draw_progress(Watch *watch, const char *task, double fraction) {
    static const char BAR[] = "==============================";
    enum { WIDTH = sizeof BAR - 1 };
    if (!task) {
        if (watch->drawn) fputs("\r\033[K", stderr);
        watch->next_drawing = 0;
        watch->drawn = false;
        return;
    }
    double now = seconds_now();
    if (watch->next_drawing == 0) watch->next_drawing = now + 1; /* short calls show nothing */
    if (now < watch->next_drawing) return;
    watch->next_drawing = now + 0.1;
    watch->drawn = true;
    fprintf(stderr, "\r%s [%-*.*s] %3d%%\033[K", task, WIDTH, (int)(fraction * WIDTH), BAR,
            (int)(fraction * 100));
}

static void show_progress(void *watch, const char *task, double fraction) {
    const Listener *listener = &((Watch *)watch)->listener;
    fraction = fraction > 0 ? MIN(fraction, 1) : 0;
    if (listener->handler)
        listener->handler(listener->arg, task, fraction);
    else
        draw_progress(watch, task, fraction);
}

static void end_watch(void *watch) {
    sqlite3_finalize(((Watch *)watch)->idle);
    sqlite3_free(watch);
}

Context *connection_context(Connection *connection, sqlite3 *db) {
    Watch *watch = sqlite3_malloc(sizeof *watch);
    if (!watch) return NULL;
    *watch = (Watch){.db = db, .listener = connection->listener};
    Context *cx = context_new(&(Host){connection->threads, poll_connection,
                                      connection->progress ? show_progress : NULL, watch});
    if (!cx) {
        sqlite3_free(watch);
    } else if (!context_defer(cx, end_watch, watch)) {
        context_free(cx);
        return NULL;
    }
    return cx;
}
