// Bounces. As a sub-step begins, the hits that it will have are resolved in the order of their
// times.
//
// Points that hit at one instant are solved together, with the joints of their bodies and the
// contacts that support them. An elastic contact that bears no load is left out until it is hit in
// its turn, so an impact passes along a row of balls (Smith et al. 2012, "Reflections on
// simultaneous impact").
#ifndef TAUT_SOLVER_IMPACTS_IMPACT_SOLVER_H_
#define TAUT_SOLVER_IMPACTS_IMPACT_SOLVER_H_

#include <compare>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "solver/impacts/impact_system.h"
#include "solver/impacts/substep_paths.h"

namespace taut {

class Rig;

class ImpactSolver {
 public:
  ImpactSolver();
  ImpactSolver(ImpactSolver&&) noexcept;
  ~ImpactSolver();

  void BeginTick() {
    paths_.BeginTick();
    joint_impulses_.clear();
  }
  // `sites` has every contact that may be hit first, in any order. False if none was.
  bool Resolve(const ImpactJob& job, std::span<const ContactSite> sites);
  // After the solve has stored its own.
  void AddJointLoads(State& state, absl::FunctionRef<bool(uint32_t slot)> accepted) const;

  const TwistRow* velocity_changes() const { return paths_.velocity_changes(); }
  const TwistRow* travel_changes() const { return paths_.travel_changes(); }

 private:
  struct Hit {
    auto operator<=>(const Hit&) const = default;

    float time;
    uint32_t generation;  // among hits that cause each other at one time
    uint64_t key;
    uint32_t place;
    uint32_t contact, version;
  };
  struct Point {
    uint32_t contact, point;
    float speed;  // of approach, if it hits
    uint32_t row = 0;
  };
  struct JointImpulse {
    uint32_t joint;
    Vec3 force, torque;
  };
  struct JointRow {
    uint32_t row, joint;
    bool angular;
  };

  void Forecast(uint32_t index, float time, uint32_t generation);
  bool Resolve(const Hit& hit);
  void GatherCluster(const Hit& hit, uint32_t max_points, bool blow);
  void PinSupported(const Hit& hit);
  void AddBody(uint32_t body);
  void AddContact(uint32_t index, float time);
  void AddJointsOf(uint32_t body);
  uint32_t NodeOf(uint32_t body, float time);
  uint32_t GroundBelow(uint32_t body);
  bool SolveCluster(float time, uint32_t budget, bool exact);
  void AddJointRows(float time);
  bool DropOverloadedJoints(size_t first);
  void LogPoints() const;

  const ImpactJob* job_ = nullptr;
  SubstepPaths paths_;
  std::vector<Hit> hits_;  // a heap, with the earliest on top
  std::vector<JointImpulse> joint_impulses_;
  std::vector<uint32_t> solved_exactly_;  // an island for each such hit in this sub-step

  // The cluster that is being solved. Its bodies are the system's first nodes.
  std::vector<uint32_t> bodies_, contacts_, joints_;
  std::vector<Point> points_;
  std::vector<JointRow> joint_rows_;
  std::vector<uint32_t> node_of_;  // by slot, for its bodies
  ImpactSystem system_;
  std::unique_ptr<Rig> rig_;  // reads the rows of joints
};

}  // namespace taut

#endif  // TAUT_SOLVER_IMPACTS_IMPACT_SOLVER_H_
