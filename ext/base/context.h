/* What one call owns: its memory, its first error, its threads and its way to be interrupted.
 *
 * Errors are sticky. A function that fails records why and returns false or NULL; later failures
 * keep the first message. Memory is freed with the context, so error paths just return. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Context Context;

/* The callbacks run only on the thread that made the call, and may be NULL. */
typedef struct {
    int threads;
    int (*poll)(void *arg); /* a non-zero SQLite code stops the call */
    void (*progress)(void *arg, const char *task, double fraction); /* task NULL: finished */
    void *arg;
} Host;

/* NULL if out of memory. Without a host there is one thread and no interruption. */
Context *context_new(const Host *host);
/* A scope for scratch memory that shares its parent's error and threads, and ends with it at the
 * latest. */
Context *context_child(Context *parent);
void context_free(Context *cx);
/* Runs `release(resource)` when the context is freed, latest first; at once if this fails. */
bool context_defer(Context *cx, void (*release)(void *), void *resource);
/* Ends the threads and the progress bar, as must happen before control returns to SQLite. */
void context_pause(Context *cx);

/* Record an error, from any thread. Formats are SQLite's printf (%q, %Q, %w, %lld, %,lld). */
void context_fail(Context *cx, int code, const char *format, ...);
#define fail_with(cx, code, ...) (context_fail(cx, code, __VA_ARGS__), false)
#define fail(cx, ...) fail_with(cx, PLAIN_ERROR, __VA_ARGS__)
enum { PLAIN_ERROR = 1 }; /* SQLITE_ERROR, for layers that do not include SQLite */
bool failed(const Context *cx);
int context_code(const Context *cx);
const char *context_message(const Context *cx);
/* Forgets the error, for a caller that turns it into a note. */
void context_recover(Context *cx);

/* False once the call has failed or been interrupted. About 50 ns; call it every few
 * milliseconds of work, from any thread. */
bool keep_going(Context *cx);
/* keep_going, and moves the progress bar. */
bool report_progress(Context *cx, const char *task, double fraction);

/* Thread-safe and 64-byte aligned, with 64 spare bytes at the end so that vector loads may
 * overrun. NULL on failure, never for a count of 0. A block is limited to 2 GB by SQLite. */
void *memory_new(Context *cx, size_t count, size_t size);
void *memory_zeroed(Context *cx, size_t count, size_t size);
/* What the context and its descendants hold. Not while other threads use them. */
size_t context_bytes(const Context *cx);
/* Frees early. Accepts NULL. */
void memory_free(void *block);
/* Grows the array at `*array_pointer` (NULL at first) geometrically to hold `needed` items. */
bool memory_reserve(Context *cx, void *array_pointer, size_t *capacity, size_t needed, size_t size);

#define NEW(cx, type, count) ((type *)memory_new(cx, count, sizeof(type)))
#define NEW_ZEROED(cx, type, count) ((type *)memory_zeroed(cx, count, sizeof(type)))
#define RESERVE(cx, array, capacity, needed)                                                       \
    ((needed) <= (capacity) || memory_reserve(cx, &(array), &(capacity), needed, sizeof *(array)))

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* A missing time, block, log index or other integer. A missing real is NaN. */
#define NO_NUMBER INT64_MIN
/* A missing address id or row number. */
#define NO_ID UINT32_MAX
