/* The values that an aggregate has seen, or that lie in a window's frame.
 *
 * They start as a list, which is the quickest to fill and sort once. If it changes after a question
 * has been asked, they move to a multiset, where each change and question takes O(log n). */
#pragma once

#include "base/text.h"
#include "measure/quorum.h"

typedef struct {
    size_t count;
    bool listing; /* values may still be appended to the list */
    bool sorted, in_set;
    double *list;
    size_t capacity;
    Text digits; /* of the listed values that have them, each with its NUL */
    Multiset set;
    ExactSums sums;
} Frame;

void frame_start(Frame *frame, Context *cx, Term term);
bool frame_add_slowly(Frame *frame, Number number);
bool frame_remove(Frame *frame, Number number);

static inline bool frame_add(Frame *frame, Number number) {
    if (!frame->listing || number.digits || frame->count == frame->capacity)
        return frame_add_slowly(frame, number);
    frame->list[frame->count++] = number.value;
    return true;
}

/* Questions need a frame that is not empty. After one, check failed(cx). */

/* `ranked` is set only if asked for. */
Summary frame_summary(Frame *frame, bool ranked);
double frame_quantile(Frame *frame, double p);
/* The sum of the `count` largest values. */
long double frame_top_sum(Frame *frame, size_t count);
/* Exactly how many of the largest values it takes; SIZE_MAX if all of them fall short. `total` is
 * the summary's, and positive. */
size_t frame_count_reaching(Frame *frame, Quorum quorum, long double total);
