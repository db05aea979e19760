#include <chrono>
#include <filesystem>

#include "absl/container/flat_hash_map.h"
#include "base.h"
#include "taut/v1/world_service.pb.h"
