#ifndef TAUT_SERVER_SIMULATION_ADMISSION_WORLD_LIMITS_H_
#define TAUT_SERVER_SIMULATION_ADMISSION_WORLD_LIMITS_H_

#include <cstddef>

namespace taut::simulation {

// What a server admits into one world. They decide whether a change is made, and never what it
// does, so no hash depends on them. docs/limits.md describes each.
struct WorldLimits {
  size_t max_bodies = 1 << 20;
  size_t max_constraints = 1 << 20;
  size_t max_contacts = 1 << 22;
  size_t max_triangles = 1 << 25;
  size_t max_multiplier = 64;
  size_t max_direct_group = 1 << 16;
  size_t max_work = 1 << 28;
  size_t max_query_work = 1 << 25;
  size_t max_history_ticks = 1024;
  size_t max_commands = 1 << 18;
  size_t max_stamped_batches = 1 << 16;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_ADMISSION_WORLD_LIMITS_H_
