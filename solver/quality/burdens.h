// Stabilizing and projecting move bodies without regard to dynamic ones. Where a light structure is
// held at its ends, as a bridge or a net is, that would pull it through whatever it carries. So
// while it is near such a load it is only iterated.
#ifndef TAUT_SOLVER_QUALITY_BURDENS_H_
#define TAUT_SOLVER_QUALITY_BURDENS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/direct/parts.h"

namespace taut {

class Burdens {
 public:
  // Takes graded links of joints, and lowers the grades of those with a burden.
  void Relieve(const State& state, std::span<Link* const> joints);
  bool Bears(const Joint& joint) const;

 private:
  bool HasBurden(const State& state, uint32_t part) const;

  std::vector<Link> links_;
  DirectParts parts_;
  std::vector<uint8_t> burdened_;  // by part
};

}  // namespace taut

#endif  // TAUT_SOLVER_QUALITY_BURDENS_H_
