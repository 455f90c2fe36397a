/* The columns that name an address or an entity. */
#pragma once

#include "api/result.h"
#include "measure/study.h"

/* Sets `participant` and `name` in a long result. Each row has NO_ID in one of the two arrays. */
void result_participants(Call *call, const Study *study, const uint32_t *ids,
                         const uint32_t *entities);
