/* An oracle for the tests: a chain's long run by one dense LAPACK solve.
 *
 * Reads the number of states, the start weight of each, then `from to weight` triples. Prints, for
 * each state, 1 and its probability if it is recurrent, or else 0 and its expected visits. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_STATES = 1000 };

void dgesv_(const int *order, const int *columns, double *matrix, const int *stride, int *pivots,
            double *right, const int *right_stride, int *status);

static int count;
static double step[MOST_STATES][MOST_STATES], start[MOST_STATES];
static bool reaches[MOST_STATES][MOST_STATES], recurrent[MOST_STATES];

static bool read_number(double *number) {
    char word[64];
    if (scanf("%63s", word) != 1) return false;
    *number = strtod(word, NULL);
    return true;
}

static void normalise(double *row, int if_empty) {
    double total = 0;
    for (int i = 0; i < count; i++) total += row[i];
    if (total == 0) total = row[if_empty] = 1;
    for (int i = 0; i < count; i++) row[i] /= total;
}

static bool read_chain(void) {
    double size, from, to, weight;
    if (!read_number(&size) || size > MOST_STATES) return false;
    count = (int)size;
    for (int i = 0; i < count; i++) read_number(&start[i]);
    while (read_number(&from) && read_number(&to) && read_number(&weight))
        step[(int)from][(int)to] += weight;
    normalise(start, 0);
    for (int i = 0; i < count; i++) normalise(step[i], i);
    return true;
}

/* By Warshall's closure: a state is recurrent if all that it reaches lead back. */
static void classify(void) {
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++) reaches[i][j] = i == j || step[i][j] > 0;
    for (int k = 0; k < count; k++)
        for (int i = 0; i < count; i++)
            for (int j = 0; reaches[i][k] && j < count; j++) reaches[i][j] |= reaches[k][j];
    for (int i = 0; i < count; i++) {
        recurrent[i] = true;
        for (int j = 0; j < count; j++) recurrent[i] &= !reaches[i][j] || reaches[j][i];
    }
}

static bool leads_class(int state) {
    for (int i = 0; i < state; i++)
        if (reaches[state][i]) return false;
    return recurrent[state];
}

/* Each state balances its flows, except that one in each closed class says instead that the class
 * holds all that enters it. */
static void write_equation(int state, double *matrix, double *right) {
    bool leader = leads_class(state);
    for (int j = 0; j < count; j++) {
        if (leader ? !reaches[state][j] : j != state) continue;
        matrix[state + j * count] += 1;
        if (leader || !recurrent[j]) right[state] += start[j];
        for (int i = 0; i < count; i++)
            if (recurrent[i] == (recurrent[j] && !leader)) matrix[state + i * count] -= step[i][j];
    }
}

int main(void) {
    static double matrix[MOST_STATES * MOST_STATES], mass[MOST_STATES];
    static int pivots[MOST_STATES];
    if (!read_chain()) return EXIT_FAILURE;
    classify();
    for (int state = 0; state < count; state++) write_equation(state, matrix, mass);
    int one = 1, status;
    dgesv_(&count, &one, matrix, &count, pivots, mass, &count, &status);
    for (int state = 0; state < count; state++) printf("%d %.17g\n", recurrent[state], mass[state]);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
