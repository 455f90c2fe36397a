#include "measure/frame.h"

#include "base/sort.h"
#include "measure/ranks.h"

#include <float.h>

void frame_start(Frame *frame, Context *cx, Term term) {
    *frame = (Frame){.listing = true, .digits = {.cx = cx}, .set = {.cx = cx, .term = term}};
}

static bool sort_list(Frame *frame) {
    frame->listing = false;
    if (!frame->sorted) frame->sorted = sort_reals(frame->set.cx, frame->list, frame->count);
    return frame->sorted;
}

static bool move_to_set(Frame *frame) {
    if (frame->in_set) return true;
    Multiset *set = &frame->set;
    if (!sort_list(frame)) return false; /* neighbours go down the same path, which stays cached */
    for (size_t i = 0; i < frame->count; i++) {
        if (i % 4096 == 4095 && !keep_going(set->cx)) return false;
        if (!multiset_add(set, (Number){frame->list[i], NULL})) return false;
    }
    /* The list holds a rounded stand-in for each number that has digits. */
    for (size_t at = 0; at < frame->digits.size; at += strlen(frame->digits.chars + at) + 1) {
        Number number = {0, frame->digits.chars + at};
        Decimal decimal = number_decimal(number, NULL);
        number.value = decimal_to_double(&decimal);
        multiset_remove(set, (Number){number.value, NULL});
        if (!multiset_add(set, number) || !keep_going(set->cx)) return false;
    }
    memory_free(frame->list);
    frame->list = NULL;
    return frame->in_set = true;
}

bool frame_add_slowly(Frame *frame, Number number) {
    Context *cx = frame->set.cx;
    if (!frame->listing) {
        if (!move_to_set(frame) || !multiset_add(&frame->set, number)) return false;
        frame->count++;
        return true;
    }
    if (!RESERVE(cx, frame->list, frame->capacity, frame->count + 1)) return false;
    frame->list[frame->count++] = number.value;
    if (number.digits) text_add_bytes(&frame->digits, number.digits, strlen(number.digits) + 1);
    return !failed(cx);
}

bool frame_remove(Frame *frame, Number number) {
    if (!move_to_set(frame)) return false;
    multiset_remove(&frame->set, number);
    frame->count = frame->set.root ? multiset_summary(&frame->set)->count : 0;
    return true;
}

Summary frame_summary(Frame *frame, bool ranked) {
    if (frame->in_set) return *multiset_summary(&frame->set);
    frame->listing = false;
    if (ranked) sort_list(frame);
    return summarise(frame->list, frame->count, frame->set.term);
}

double frame_quantile(Frame *frame, double p) {
    if (!frame->in_set) return sort_list(frame) ? sorted_quantile(frame->list, frame->count, p) : 0;
    size_t index;
    double fraction = quantile_position(frame->count, p, &index);
    return interpolate(multiset_value_at(&frame->set, index),
                       multiset_value_at(&frame->set, index + (fraction > 0)), fraction);
}

long double frame_top_sum(Frame *frame, size_t count) {
    if (frame->in_set) return multiset_top_sum(&frame->set, count);
    sort_list(frame);
    count = MIN(count, frame->count);
    return summarise(frame->list + frame->count - count, count, (Term){0}).total;
}

static size_t roughly_reaching(Frame *frame, long double target) {
    if (target <= 0) return 0;
    if (frame->in_set) return multiset_count_reaching(&frame->set, target);
    sort_list(frame);
    long double sum = 0;
    for (size_t taken = 1; taken <= frame->count; taken++) {
        sum += frame->list[frame->count - taken];
        if (sum >= target) return taken;
    }
    return SIZE_MAX;
}

size_t frame_count_reaching(Frame *frame, Quorum quorum, long double total) {
    if (quorum.is_share && quorum.size.value == 1 &&
        !frame->in_set) { /* always too close to call */
        size_t positive = 0;
        for (size_t i = 0; i < frame->count; i++) positive += frame->list[i] > 0;
        return positive;
    }
    long double target = quorum.size.value * (quorum.is_share ? total : 1), count = frame->count;
    /* More than reading the numbers as doubles and adding them up can have lost. */
    long double doubt = target * (4 * DBL_EPSILON + 4 * count * LDBL_EPSILON) + count * DBL_MIN;
    size_t answer = roughly_reaching(frame, target - doubt);
    if (answer == roughly_reaching(frame, target + doubt)) return answer;
    return move_to_set(frame) ? exact_count_reaching(&frame->set, &frame->sums, quorum) : SIZE_MAX;
}
