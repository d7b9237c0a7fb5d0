#include "r_calls.h"

const R_CallMethodDef column_calls[] = {CALL_END};
