/* Threads that live no longer than the call. Workers never touch the connection. */
#pragma once

#include "base/context.h"

#include <pthread.h>

enum { MAX_THREADS = 64 };

/* A thread that takes no signals, which belong to the host's threads. The caller joins it. */
bool thread_start(pthread_t *thread, void *(*run)(void *arg), void *arg);

/* Worker numbers are below this. Worker 0 is the calling thread. */
int thread_count(const Context *cx);

/* Runs `run` for every task below `tasks`, handed out in order; stops early on an error or an
 * interrupt. One task, or a nested call, runs on the caller alone as worker 0. A result must
 * depend on the task, never on the worker. */
bool parallel_for(Context *cx, size_t tasks, void (*run)(void *arg, size_t task, int worker),
                  void *arg);

/* On a clock that only runs forward. */
double seconds_now(void);

typedef enum {
    STAGE_PARALLEL, /* several items at once */
    STAGE_ORDERED,  /* one item at a time, in order, on any thread */
    STAGE_OWNER,    /* likewise, on the calling thread: may use the connection */
} StageMode;

typedef struct {
    StageMode mode;
    /* The first stage, which cannot be parallel, returns false when there is no such item. Other
     * stages stop the pipeline only by failing the context. */
    bool (*run)(void *arg, size_t item, int slot);
} Stage;

enum { PIPELINE_SLOTS = 8, MAX_STAGES = 6 };

/* Passes items 0, 1, ... through the stages. An item keeps its slot, a number below
 * PIPELINE_SLOTS that indexes the caller's buffers, until it leaves the last stage. */
bool pipeline_run(Context *cx, const Stage *stages, int stage_count, void *arg);
