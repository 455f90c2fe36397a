/* The layout of a context, shared by context.c, memory.c and parallel.c. */
#pragma once

#include "base/context.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Block Block;
typedef struct Deferred Deferred;
typedef struct Team Team;

/* What a context shares with its descendants. */
typedef struct {
    Host host;
    pthread_mutex_t lock; /* guards the message and every list of blocks, children and releases */
    atomic_int code;
    char *message;
    Team *team;
    Block *spare;          /* large blocks that were freed */
    void *pool;            /* huge pages for blocks of middling size */
    size_t middling_bytes; /* asked for so far */
    bool showed_progress;
} Root;

struct Context {
    Root *root;
    Block *blocks;
    Deferred *deferred;
    Context *parent, *first_child, *next_sibling;
};

void memory_free_all(Context *cx);
void memory_free_spare(Root *root);
void team_end(Team *team);
bool team_has_this_thread(const Team *team);
