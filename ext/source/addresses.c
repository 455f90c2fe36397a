/* Between a source's ids and its addresses. */
#include "base/sort.h"
#include "base/text.h"
#include "source/labels.h"
#include "source/state.h"

Key source_address(Source *source, uint32_t id) {
    return dictionary_key(source->state->dictionary, id);
}

const char *source_address_text(Source *source, uint32_t id) {
    char text[KEY_BUFFER_SIZE];
    key_format(source_address(source, id), ADDRESS_WIDTH, text);
    const char *copy = text_copy(source->cx, text);
    return copy ? copy : "";
}

uint32_t source_find(Source *source, Key address) {
    return dictionary_find(source->state->dictionary, address);
}

typedef struct {
    Source *source;
    const uint32_t *ids;
} Order;

static Key address_of(const Order *order, uint32_t item) {
    uint32_t id = order->ids ? order->ids[item] : item;
    return id == NO_ID ? (Key){NULL, 0} : source_address(order->source, id);
}

static int compare_addresses(void *arg, uint32_t a, uint32_t b) {
    const Order *order = arg;
    if (order->ids && order->ids[a] == order->ids[b]) return 0;
    return key_compare(address_of(order, a), address_of(order, b), ADDRESS_WIDTH);
}

/* The first eight bytes, or the first eight characters if any address is not hexadecimal. */
static void make_prefixes(const Order *order, const uint32_t *items, size_t count,
                          uint64_t *prefixes) {
    enum { ADDRESSES_PER_POLL = 1 << 14 };
    size_t hexadecimal = 0;
    for (; hexadecimal < count; hexadecimal++) {
        if (hexadecimal % ADDRESSES_PER_POLL == 0 && !keep_going(order->source->cx)) return;
        Key key = address_of(order, items[hexadecimal]);
        if (key.size != ADDRESS_WIDTH) break;
        memcpy(&prefixes[hexadecimal], key.bytes, sizeof *prefixes);
    }
    for (size_t i = 0; hexadecimal < count && i < count; i++) {
        if (i % ADDRESSES_PER_POLL == 0 && !keep_going(order->source->cx)) return;
        char text[KEY_BUFFER_SIZE];
        size_t size = key_format(address_of(order, items[i]), ADDRESS_WIDTH, text);
        prefixes[i] = 0;
        memcpy(&prefixes[i], text, MIN(size, sizeof *prefixes));
    }
    for (size_t i = 0; i < count; i++) prefixes[i] = __builtin_bswap64(prefixes[i]);
}

bool source_sort_by_address(Source *source, uint32_t *items, size_t count, const uint32_t *ids) {
    enum { FEW = 32 };
    Context *cx = source->cx;
    Order order = {source, ids};
    if (count <= FEW) return sort_by(cx, items, count, compare_addresses, &order) && !failed(cx);
    uint64_t *prefixes = NEW(cx, uint64_t, count);
    if (!prefixes) return false;
    make_prefixes(&order, items, count, prefixes);
    bool sorted = !failed(cx) && sort_items(cx, prefixes, items, count);
    for (size_t start = 0, end; sorted && start < count; start = end) {
        for (end = start + 1; end < count && prefixes[end] == prefixes[start];) end++;
        if (end - start > 1)
            sorted = sort_by(cx, items + start, end - start, compare_addresses, &order);
    }
    memory_free(prefixes);
    return !failed(cx);
}

typedef struct {
    const Labels *labels;
    const uint32_t *ids;
} Names;

/* Addresses tie, after the entities. */
static int compare_entities(void *arg, uint32_t a, uint32_t b) {
    const Names *names = arg;
    const Labels *labels = names->labels;
    bool a_named = names->ids[a] >= labels->first_entity_id;
    bool b_named = names->ids[b] >= labels->first_entity_id;
    if (!a_named || !b_named) return b_named - a_named;
    return strcmp(participant_name(labels, names->ids[a]), participant_name(labels, names->ids[b]));
}

bool participants_sort(Source *source, const Labels *labels, uint32_t *items, size_t count,
                       const uint32_t *ids) {
    if (labels && !sort_by(source->cx, items, count, compare_entities, &(Names){labels, ids}))
        return false;
    size_t named = 0;
    while (labels && named < count && ids[items[named]] >= labels->first_entity_id) named++;
    return source_sort_by_address(source, items + named, count - named, ids);
}
