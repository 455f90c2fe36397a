#include "api/spec_arguments.h"

#include "measure/bands.h"

#include <math.h>

Spec *call_spec(Call *call) {
    Spec *spec = NEW(call->cx, Spec, 1);
    if (!spec) return NULL;
    *spec = (Spec){argument_choice(call, "layer"), argument_choice(call, "population"),
                   .direction = argument_choice(call, "direction"),
                   .by_entity = argument_choice(call, "unit")};
    spec->excluding = excluding_parse(call->cx, spec->layer, argument_text(call, "excluding"));
    return spec->excluding && period_parse(call->cx, argument_text(call, "period"), &spec->period)
               ? spec
               : NULL;
}

static Study *open_study(Call *call, const Spec *specs, size_t count, unsigned columns,
                         const char *const *kinds) {
    Source *source = call_source(call, columns | specs_columns(specs, count));
    Study *study = source ? NEW(call->cx, Study, 1) : NULL;
    if (!study) return NULL;
    *study = (Study){source, source_labels_among(source, argument_text(call, "labels"), kinds),
                     .specs = specs, .spec_count = count};
    return study->labels && call_selection(call, &study->selection) ? study : NULL;
}

Study *call_study(Call *call, const Spec *specs, size_t count, unsigned columns) {
    return open_study(call, specs, count, columns, NULL);
}

Study *call_study_of_kinds(Call *call, const Spec *specs, size_t count) {
    const char *const *kinds = specs_kinds(call->cx, specs, count);
    return kinds ? open_study(call, specs, count, 0, kinds) : NULL;
}

bool call_read_study(Call *call, Study *study) {
    if (!study_read(study)) return false;
    for (size_t i = 0; i < study->spec_count; i++) {
        const char *refusal = study_refusal(study, &study->specs[i]);
        if (refusal) return fail(call->cx, "%s", refusal);
    }
    return true;
}

Study *call_single_study(Call *call, unsigned columns) {
    const Spec *spec = call_spec(call);
    Study *study = spec ? call_study(call, spec, 1, columns) : NULL;
    return study && call_read_study(call, study) ? study : NULL;
}

void put_figures(Call *call, const Figures *figures) {
    put_real(call, "participants", figures->participants);
    put_real(call, "total", figures->total);
    put_real(call, "gini", figures->gini);
    put_real(call, "hhi", figures->hhi);
    put_real(call, "nakamoto", figures->nakamoto);
    put_real(call, "top10_share", figures->top10_share);
    put_real(call, "top1pct_share", figures->top1pct_share);
    put_text(call, "band", isnan(figures->hhi) ? NULL : hhi_band(figures->hhi, 2023));
    put_text(call, "band_2010", isnan(figures->hhi) ? NULL : hhi_band(figures->hhi, 2010));
    put_real(call, "label_coverage", figures->label_coverage);
}

typedef struct {
    const Labels *labels;
    const uint32_t *ids;
} Names;

static void read_name(sqlite3_context *sql, const void *data, size_t row) {
    const Names *names = data;
    sqlite3_result_text(sql, participant_name(names->labels, names->ids[row]), -1,
                        SQLITE_TRANSIENT);
}

void result_participants(Call *call, const Study *study, const uint32_t *ids) {
    Names *names = NEW(call->cx, Names, 1);
    if (!names) return;
    *names = (Names){study->labels, ids};
    if (study->specs->by_entity) result_entities(call, study->labels);
    result_ids(call, "participant", ids);
    result_computed(call, "name", read_name, names);
}
