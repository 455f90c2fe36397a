#include "measure/buckets.h"

#include "base/decimal.h"
#include "base/text.h"

#include <math.h>

bool buckets_parse(Context *cx, const char *text, Buckets *buckets) {
    const char *list = text;
    size_t size = strlen(list);
    text_trim(&list, &size);
    bool bracketed = size >= 2 && list[0] == '[' && list[size - 1] == ']';
    char *rest = text_format(cx, "%.*s", (int)size - 2 * bracketed, list + bracketed);
    size_t most = size / 2 + 1;
    *buckets = (Buckets){.texts = NEW(cx, const char *, most),
                         .edges = NEW(cx, double, most),
                         .counts = NEW_ZEROED(cx, int64_t, most + 1)};
    if (failed(cx)) return false;
    Decimal edge, previous = {0};
    for (const char *item; (item = strsep(&rest, ",")); previous = edge) {
        if (!decimal_scan(item, strlen(item), &edge) || edge.negative ||
            !isfinite(decimal_to_double(&edge)) ||
            (buckets->edge_count && decimal_compare(&previous, &edge) >= 0))
            return fail(cx,
                        "edges is %Q, but must list rising numbers, none negative, such as "
                        "'[0, 0.5, 10]'",
                        text);
        buckets->texts[buckets->edge_count] = item;
        buckets->edges[buckets->edge_count++] = decimal_to_double(&edge);
    }
    return true;
}

/* Without a branch on the value. */
static inline size_t edges_up_to(const double *edges, size_t count, double value) {
    size_t low = 0;
    for (; count > 1; count -= count / 2) low += edges[low + count / 2] <= value ? count / 2 : 0;
    return low + (edges[low] <= value);
}

void buckets_add_counts(Buckets *buckets, const int64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        buckets->counts[edges_up_to(buckets->edges, buckets->edge_count, (double)values[i])] +=
            values[i] > 0;
}

bool buckets_in_tokens(Buckets *buckets, Source *source) {
    buckets->limbs = source->limbs;
    buckets->units = NEW(source->cx, Sum, buckets->edge_count);
    buckets->rounded_units = NEW(source->cx, double, buckets->edge_count);
    for (size_t i = 0; i < buckets->edge_count && !failed(source->cx); i++) {
        const Sum *units = source_units(source, buckets->texts[i]);
        if (!units) return false;
        buckets->units[i] = *units;
        buckets->rounded_units[i] = sum_to_double(units->limb, WIDE_LIMBS);
    }
    return !failed(source->cx);
}

/* Doubles decide, unless the sum rounds to an edge. */
static inline size_t bucket_of(const Buckets *buckets, const uint64_t *sum) {
    double value = sum_to_double(sum, buckets->limbs);
    size_t bucket = edges_up_to(buckets->rounded_units, buckets->edge_count, value);
    while (bucket && buckets->rounded_units[bucket - 1] == value &&
           sum_compare(sum_widen(sum, buckets->limbs).limb, buckets->units[bucket - 1].limb,
                       WIDE_LIMBS) < 0)
        bucket--;
    return bucket;
}

void buckets_add_sums(Buckets *buckets, const uint64_t *sums, const int64_t *included,
                      size_t count) {
    for (size_t i = 0; i < count; i++) {
        const uint64_t *sum = sums + i * buckets->limbs;
        if (included ? included[i] > 0 : !sum_is_zero(sum, buckets->limbs))
            buckets->counts[bucket_of(buckets, sum)]++;
    }
}

static void add_batch(void *arg, const Transfers *batch) {
    Buckets *buckets = arg;
    for (size_t i = 0; i < batch->size; i++)
        buckets->counts[bucket_of(buckets, batch->value + i * buckets->limbs)]++;
}

bool buckets_add_transfers(Buckets *buckets, Source *source, const Selection *selection) {
    if (source->has_counts)
        return fail(source->cx,
                    "the size of each transfer is unknown, since rows of %s stand for several "
                    "(transfer_count is above 1); import the transfers themselves",
                    source->name);
    return source_require(source, WITH_VALUE, "the sizes of transfers") &&
           source_scan(source, selection, WITH_VALUE, add_batch, buckets);
}
