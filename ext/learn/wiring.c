/* The fixed matrices of GraphSAGE and of the GCN. */
#include "learn/encoder.h"
#include "learn/lanes.h"

#include <math.h>
#include <string.h>

static bool weigh_means(Context *cx, const Digraph *graph, Wiring *wiring) {
    Sparse *in = &wiring->aggregation, *out = &wiring->transposed;
    uint32_t *place = digraph_reverse(cx, graph, &in->pattern);
    in->values = NEW(cx, float, graph->edge_count);
    *out = (Sparse){*graph, NEW(cx, float, graph->edge_count)};
    if (!place || !in->values || !out->values) return false;
    for (uint32_t edge = 0; edge < graph->edge_count; edge++)
        in->values[place[edge]] = out->values[edge] =
            1.f / (float)out_degree(&in->pattern, graph->target[edge]);
    memory_free(place);
    return true;
}

bool wiring_sage(Context *cx, const Digraph *graph, Points features, Wiring *wiring) {
    uint32_t count = graph->node_count;
    *wiring = (Wiring){true, count, features.width,
                       .dense_inputs = points_new(cx, padded_rows(count), SAGE_INPUT_WIDTH)};
    if (!wiring->dense_inputs.cells || !weigh_means(cx, graph, wiring)) return false;
    const Digraph *senders = &wiring->aggregation.pattern;
    for (uint32_t node = 0; node < count; node++) {
        float *row = point(wiring->dense_inputs, node);
        double sum[LANES] = {0};
        for (uint32_t edge = senders->first[node]; edge < senders->first[node + 1]; edge++)
            for (int j = 0; j < LANES; j++) sum[j] += point(features, senders->target[edge])[j];
        AT(row) = AT(point(features, node));
        for (int j = 0; j < LANES; j++)
            row[LANES + j] = (float)(sum[j] / MAX(out_degree(senders, node), 1));
    }
    return keep_going(cx);
}

static bool sparse_new(Context *cx, uint32_t rows, size_t room, Sparse *matrix) {
    *matrix =
        (Sparse){{rows, 0, NEW_ZEROED(cx, uint32_t, (size_t)rows + 1), NEW(cx, uint32_t, room)},
                 NEW(cx, float, room)};
    return !failed(cx);
}

/* Rows are filled in order, and none stays empty. */
static void sparse_append(Sparse *matrix, uint32_t row, uint32_t column, double value) {
    Digraph *pattern = &matrix->pattern;
    pattern->target[pattern->edge_count] = column;
    matrix->values[pattern->edge_count] = (float)value;
    pattern->first[row + 1] = ++pattern->edge_count;
}

static void aggregate_degrees(const Digraph *graph, uint32_t node, Wiring *wiring) {
    const Sparse *mix = &wiring->aggregation;
    uint32_t columns[GCN_INPUT_WIDTH], used = 0;
    double sums[GCN_INPUT_WIDTH] = {0};
    for (uint32_t edge = mix->pattern.first[node]; edge < mix->pattern.first[node + 1]; edge++) {
        uint32_t column = MIN(out_degree(graph, mix->pattern.target[edge]), GCN_INPUT_WIDTH - 1);
        if (sums[column] == 0) columns[used++] = column;
        sums[column] += mix->values[edge];
    }
    for (uint32_t i = 0; i < used; i++)
        sparse_append(&wiring->sparse_inputs, node, columns[i], sums[columns[i]]);
}

bool wiring_gcn(Context *cx, const Digraph *graph, Wiring *wiring) {
    uint32_t count = graph->node_count;
    size_t room = (size_t)graph->edge_count + count;
    *wiring = (Wiring){false, count, .input_count = GCN_INPUT_WIDTH};
    if (!sparse_new(cx, count, room, &wiring->aggregation) ||
        !sparse_new(cx, count, room, &wiring->sparse_inputs))
        return false;
    for (uint32_t node = 0; node < count; node++) {
        double degree = out_degree(graph, node) + 1;
        sparse_append(&wiring->aggregation, node, node, 1 / degree);
        for (uint32_t edge = graph->first[node]; edge < graph->first[node + 1]; edge++) {
            uint32_t other = graph->target[edge];
            sparse_append(&wiring->aggregation, node, other,
                          1 / sqrt(degree * (out_degree(graph, other) + 1)));
        }
        aggregate_degrees(graph, node, wiring);
    }
    wiring->transposed = wiring->aggregation;
    return keep_going(cx);
}
