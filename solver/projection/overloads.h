// Stabilizing and projecting move bodies without regard to dynamic ones. Where a light structure is
// held at its ends, as a bridge or a net is, that would pull it through whatever it carries. So
// while it is near such a load it is only iterated.
#ifndef TAUT_SOLVER_PROJECTION_OVERLOADS_H_
#define TAUT_SOLVER_PROJECTION_OVERLOADS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/islands/components.h"

namespace taut {

class Overloads {
 public:
  // Takes graded links of joints, and lowers the grades of those with a burden.
  void Relieve(const State& state, std::span<Link* const> joints);
  bool Includes(const Joint& joint) const;

 private:
  bool IsOverloaded(const State& state, uint32_t component) const;

  std::vector<Link> links_;
  Components components_;
  std::vector<uint8_t> overloaded_;  // by component
};

}  // namespace taut

#endif  // TAUT_SOLVER_PROJECTION_OVERLOADS_H_
