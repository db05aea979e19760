// Closes the joints of groups by moving their bodies, with no change of velocity.
#ifndef TAUT_SOLVER_PROJECTION_PROJECTOR_H_
#define TAUT_SOLVER_PROJECTION_PROJECTOR_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "solver/core/parallel.h"
#include "solver/core/stopwatch.h"
#include "solver/core/tree_query.h"
#include "solver/direct/atom_kernels.h"
#include "solver/islands/components.h"
#include "solver/projection/overloads.h"

namespace taut {

class ComponentProjector;

struct ProjectedBody {
  uint32_t slot;
  Vec3 shift;  // of its centre
  Quat rotation;
};

class Projector {
 public:
  explicit Projector(SimdLevel simd);
  ~Projector();

  // A sweep stops one body alone. This draws the rest of its rig after it.
  void AfterStops(State& state, std::span<const Link> links, std::span<const uint32_t> stopped);
  // Projects those of `groups` that are due.
  void AfterTick(State& state, std::span<const uint32_t> groups, const Overloads& overloads,
                 Stopwatch stopwatch);
  // Returns where the bodies should go, by id, and leaves it to the caller to move them.
  std::span<const ProjectedBody> OnRequest(State& state, uint32_t group, Projection projection);

 private:
  enum class Occasion : uint8_t { kStop, kTick, kRequest };
  struct Worker {
    std::unique_ptr<ComponentProjector> projector;
    std::vector<ProjectedBody> moved;
  };

  void AddLink(const State& state, uint32_t joint_slot);
  void Run(State& state, Projection projection, Occasion occasion, Stopwatch stopwatch);
  void RecordWork(State& state);
  void MoveBodies(State& state) const;

  AtomKernels kernels_;
  TreeQuery query_;
  std::vector<Link> links_;
  Components components_;
  std::vector<uint32_t> stale_proxies_;
  std::vector<uint8_t> torn_;  // by component
  PerWorker<Worker> workers_;
  std::vector<ProjectedBody> moved_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_PROJECTION_PROJECTOR_H_
