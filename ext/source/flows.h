/* Transfers filed by window in one pass, whatever their order, and each window's sums by address.
 */
#pragma once

#include "source/windows.h"

typedef enum { FLOW_OUT, FLOW_IN } Direction;

/* A record is one word with the sender in its low half and the recipient in its high half, then
 * the value. */
typedef struct FlowPage {
    struct FlowPage *next;
    uint32_t count, capacity;
    uint64_t records[];
} FlowPage;

typedef struct {
    Context *cx;
    Windows windows;
    int limbs;
    FlowPage **pages; /* by window, the latest first */
    uint64_t *slab;   /* where the next page is cut from */
    size_t slab_words, words_cut;
} Flows;

bool flows_begin(Context *cx, const Windows *windows, int limbs, Flows *flows);
/* Files the listed rows of a batch. */
void flows_add(Flows *flows, const Transfers *batch, const uint16_t *rows, size_t count);
size_t flows_rows(const Flows *flows, size_t window);

/* Balances, or one window's flows. Amounts may be zero. */
typedef struct {
    size_t count;
    const uint32_t *ids; /* NULL: amount i is address i's */
    const uint64_t *amounts;
} Holdings;

/* One thread's room for summing windows. Start it as `{cx, address_count}`. */
typedef struct {
    Context *cx;
    uint32_t address_count;
    uint64_t *amounts; /* by id while summing; then the holdings', moved to the front */
    uint64_t *seen;    /* a bit for each id; all 0 between calls */
    uint32_t *ids;
    size_t count, id_capacity;
} FlowSummer;

/* The holdings are in order of id, and valid until the summer is used again. */
bool flows_sum(const Flows *flows, size_t window, Direction direction, FlowSummer *summer,
               Holdings *holdings);
