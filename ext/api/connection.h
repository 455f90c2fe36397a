/* What the extension keeps for each connection. */
#pragma once

#include "api/call.h"
#include "chainconc.h"

/* A host's own display of progress. */
typedef struct {
    chainconc_progress *handler;
    void *arg;
} Listener;

struct Connection {
    int references; /* one for each registration; the last frees it */
    int threads;
    bool progress;
    int depth;               /* calls under way, each reading a view that made the next */
    TableCache *tables;      /* the outermost one's */
    uint32_t latest_address; /* the id of the last that a result gave; see find_address */
    Listener listener;       /* without a handler, progress is drawn on the terminal */
};

/* The user data of a function or module. */
typedef struct {
    Connection *connection;
    const void *declaration;
} Registration;

Connection *connection_new(void);
void connection_release(Connection *connection);
/* NULL if out of memory. */
Registration *registration_new(Connection *connection, const void *declaration);
void registration_free(void *registration);

/* A context that uses the connection's threads, notices its interrupts and shows progress. */
Context *connection_context(Connection *connection, sqlite3 *db);
