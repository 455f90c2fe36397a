#include "base/context_internal.h"
#include "base/sqlite.h"

#include <stdarg.h>

struct Deferred {
    void (*release)(void *);
    void *resource;
    Deferred *next;
};

typedef struct {
    Context context;
    Root root;
} RootContext;

Context *context_new(const Host *host) {
    RootContext *both = sqlite3_malloc(sizeof *both);
    if (!both) return NULL;
    *both = (RootContext){.context.root = &both->root};
    if (host) both->root.host = *host;
    pthread_mutex_init(&both->root.lock, NULL);
    return &both->context;
}

Context *context_child(Context *parent) {
    Context *child = sqlite3_malloc(sizeof *child);
    if (!child) {
        context_fail(parent, SQLITE_NOMEM, "out of memory");
        return NULL;
    }
    pthread_mutex_lock(&parent->root->lock);
    *child = (Context){.root = parent->root, .parent = parent, .next_sibling = parent->first_child};
    parent->first_child = child;
    pthread_mutex_unlock(&parent->root->lock);
    return child;
}

static void leave_parent(Context *cx) {
    pthread_mutex_lock(&cx->root->lock);
    Context **link = &cx->parent->first_child;
    while (*link != cx) link = &(*link)->next_sibling;
    *link = cx->next_sibling;
    pthread_mutex_unlock(&cx->root->lock);
}

static void destroy(Context *cx) {
    for (Context *child = cx->first_child, *next; child; child = next) {
        next = child->next_sibling;
        destroy(child);
    }
    cx->first_child = NULL;
    for (const Deferred *item = cx->deferred; item; item = item->next)
        item->release(item->resource);
    memory_free_all(cx);
    if (!cx->parent) {
        memory_free_spare(cx->root);
        pthread_mutex_destroy(&cx->root->lock);
        sqlite3_free(cx->root->message);
        sqlite3_free(cx->root->pool);
    }
    sqlite3_free(cx);
}

void context_free(Context *cx) {
    if (!cx) return;
    if (cx->parent)
        leave_parent(cx);
    else
        context_pause(cx);
    destroy(cx);
}

bool context_defer(Context *cx, void (*release)(void *), void *resource) {
    Deferred *item = NEW(cx, Deferred, 1);
    if (!item) {
        release(resource);
        return false;
    }
    pthread_mutex_lock(&cx->root->lock);
    *item = (Deferred){release, resource, cx->deferred};
    cx->deferred = item;
    pthread_mutex_unlock(&cx->root->lock);
    return true;
}

void context_pause(Context *cx) {
    Root *root = cx->root;
    if (root->team) team_end(root->team);
    root->team = NULL;
    memory_free_spare(root);
    if (root->showed_progress) root->host.progress(root->host.arg, NULL, 1);
    root->showed_progress = false;
}

void context_fail(Context *cx, int code, const char *format, ...) {
    Root *root = cx->root;
    pthread_mutex_lock(&root->lock);
    if (!root->code) {
        va_list arguments;
        va_start(arguments, format);
        root->message = sqlite3_vmprintf(format, arguments);
        va_end(arguments);
        root->code = root->message ? code : SQLITE_NOMEM;
    }
    pthread_mutex_unlock(&root->lock);
}

int context_code(const Context *cx) {
    return cx->root->code;
}

bool failed(const Context *cx) {
    return context_code(cx) != SQLITE_OK;
}

const char *context_message(const Context *cx) {
    return cx->root->message ? cx->root->message : sqlite3_errstr(context_code(cx));
}

void context_recover(Context *cx) {
    sqlite3_free(cx->root->message);
    cx->root->message = NULL;
    cx->root->code = SQLITE_OK;
}

static bool on_calling_thread(const Root *root) {
    return !root->team || !team_has_this_thread(root->team);
}

bool keep_going(Context *cx) {
    const Root *root = cx->root;
    if (failed(cx)) return false;
    if (!root->host.poll || !on_calling_thread(root)) return true;
    int code = root->host.poll(root->host.arg);
    return code == SQLITE_OK || fail_with(cx, code, "%s", sqlite3_errstr(code));
}

bool report_progress(Context *cx, const char *task, double fraction) {
    Root *root = cx->root;
    if (root->host.progress && on_calling_thread(root)) {
        root->host.progress(root->host.arg, task, fraction);
        root->showed_progress = true;
    }
    return keep_going(cx);
}
