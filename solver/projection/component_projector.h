// Projects one connected set of joints. It only reads the state.
#ifndef TAUT_SOLVER_PROJECTION_COMPONENT_PROJECTOR_H_
#define TAUT_SOLVER_PROJECTION_COMPONENT_PROJECTOR_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/direct/geometric_stiffness.h"
#include "solver/islands/components.h"
#include "solver/projection/projector.h"
#include "solver/projection/shock.h"

namespace taut {

struct ProjectionJob {
  State& state;
  const AtomKernels& kernels;
  TreeQuery query;
  std::span<const uint32_t> stale_proxies;
  const Components& components;
  Projection projection;
  int max_steps;
  bool lenient;  // it leaves a component alone that is nearly closed
};

class ComponentProjector {
 public:
  // Appends the bodies that it moves, and returns its work.
  uint64_t Project(const ProjectionJob& job, uint32_t component, std::vector<ProjectedBody>& moved);

 private:
  void Begin(const ProjectionJob& job, uint32_t component);
  void TakeMasses();
  void AddBarriers(float margin);
  void CloseTogether(int max_steps, double slop);

  Rig rig_;
  GeometricStiffness stiffness_;
  Shock shock_;
  Obstacles obstacles_;
  uint32_t ground_ = 0;  // a fixed node
  std::vector<uint32_t> joint_slots_;
  std::vector<PoseRow> best_;
};

}  // namespace taut

#endif  // TAUT_SOLVER_PROJECTION_COMPONENT_PROJECTOR_H_
