#ifndef TAUT_SOLVER_CORE_SCRATCH_H_
#define TAUT_SOLVER_CORE_SCRATCH_H_

#include <cstddef>
#include <vector>

namespace taut {

// Empties a list that every tick fills again. It keeps its room, unless that is left over from a
// burst far larger than what it has just held, such as a world's first tick.
template <typename T>
void ClearScratch(std::vector<T>& list) {
  constexpr size_t kAlwaysKeptBytes = 64 << 10;
  constexpr size_t kBurstFactor = 32;
  if (list.capacity() * sizeof(T) > kAlwaysKeptBytes &&
      list.capacity() > kBurstFactor * list.size()) {
    list = std::vector<T>();
  }
  list.clear();
}

}  // namespace taut

#endif  // TAUT_SOLVER_CORE_SCRATCH_H_
