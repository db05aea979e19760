#include <random>

#include "base.h"
#include "gmock/gmock.h"
