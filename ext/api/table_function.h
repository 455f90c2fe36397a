/* The one virtual-table module behind every table function. */
#pragma once

#include "base/sqlite.h"

/* Its user data is a Registration of a TableFunction. */
extern const sqlite3_module TABLE_FUNCTION_MODULE;
