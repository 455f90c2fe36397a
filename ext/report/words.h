/* Text and numbers as they appear in HTML and SVG. Results are never NULL. */
#pragma once

#include "base/text.h"

/* Safe in an element or a quoted attribute. NULL is empty. */
const char *escaped(Context *cx, const char *text);
/* The same, cut to `most` characters. */
const char *escaped_short(Context *cx, const char *text, int most);
/* The same, cut to fit that width in a figure. */
const char *escaped_to_fit(Context *cx, const char *text, double width);
/* The same, as a sentence: for the notes and errors of functions. */
const char *escaped_sentence(Context *cx, const char *text);

/* NaN is a dash in each of these. */
const char *number_words(Context *cx, double number);  /* 1,234, 12.3, 0.123 */
const char *compact_words(Context *cx, double number); /* 1.23M */
const char *percent_words(Context *cx, double share);  /* 12.3% */
const char *gini_words(Context *cx, double gini);      /* 0.990 */

typedef const char *Wording(Context *cx, double number);
bool reads_alike(Context *cx, double a, double b);
/* One number if the two read alike. */
const char *range_words(Context *cx, double low, double high);
