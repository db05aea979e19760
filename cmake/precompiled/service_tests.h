#include "service.h"
#include "solver_tests.h"
