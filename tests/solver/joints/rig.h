#ifndef TAUT_TESTS_SOLVER_JOINTS_RIG_H_
#define TAUT_TESTS_SOLVER_JOINTS_RIG_H_

#include <functional>

#include "gtest/gtest.h"
#include "tests/solver/support/builder.h"
#include "tests/solver/support/matchers.h"

namespace taut::testing {

inline constexpr Vec3 kX = {1, 0, 0}, kY = {0, 1, 0}, kZ = {0, 0, 1};
inline constexpr float kDegree = kPi / 180;
inline constexpr WorldSettings kNoGravity = {.gravity = {}, .allow_sleep = false};

// A 1 m, 6 kg cube, whose moments are 1 kg m^2, at the origin and joined to the world.
struct Rig : Builder {
  explicit Rig(const JointDef& def, const WorldSettings& settings = kNoGravity, int multiplier = 1)
      : Builder(settings),
        cube(Add({.properties = {.shape = Cube(), .mass = 6}})),
        joint(Join(kWorldBody, cube, def, Must(world.CreateGroup({.multiplier = multiplier})))) {}

  void Throw(const Vec3& linear, const Vec3& angular) {
    Must(world.SetVelocity(cube, linear, angular));
  }
  void Run(double seconds) { Step(static_cast<int>(seconds * world.settings().tick_rate)); }
  template <typename Def>
  void Edit(const std::function<void(Def&)>& change) {
    Change(joint, [&](ConstraintDef& def) { change(std::get<Def>(def.joint)); });
  }
  BodyState body() const { return (*this)[cube]; }
  ConstraintState state() const { return Read(joint); }

  BodyId cube;
  ConstraintId joint;
};

inline void AtAnyRate(WorldSettings settings,
                      const std::function<void(const WorldSettings&, int multiplier)>& check) {
  for (const double rate : {30, 60, 120}) {
    for (const int substeps : {1, 4, 8}) {
      for (const int multiplier : {1, 4}) {
        SCOPED_TRACE(::testing::Message() << rate << " Hz x " << substeps << " x " << multiplier);
        settings.tick_rate = rate;
        settings.substeps = substeps;
        check(settings, multiplier);
      }
    }
  }
}

}  // namespace taut::testing

#endif  // TAUT_TESTS_SOLVER_JOINTS_RIG_H_
