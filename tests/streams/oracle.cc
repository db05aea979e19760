#include "tests/streams/oracle.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>

#include "absl/strings/str_cat.h"
#include "server/simulation/codec/encode.h"
#include "solver/geometry/geometry.h"
#include "taut/embed/placement.h"
#include "taut/embed/rotation.h"
#include "tests/support/messages.h"

namespace taut::test {
namespace {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;
using Triple = std::array<double, 3>;

constexpr double kFar = std::numeric_limits<double>::infinity();
constexpr double kTooCloseToCall = 1e-4;  // m

Triple TripleOf(const v1::Vec3& v) { return {v.x(), v.y(), v.z()}; }
Triple TripleOf(const Position& p) { return {p.x, p.y, p.z}; }
std::array<float, 3> FloatsOf(const Vec3& v) { return {v.x, v.y, v.z}; }

// The least and the greatest coordinates of the corners of its shape's box.
std::array<Triple, 2> BoundsOf(const World& world, const BodyInfo& body) {
  const Aabb box = body.properties.shape != 0 ? BodyShapeBounds(world, body.state.id)
                                              : Aabb{{0, 0, 0}, {0, 0, 0}};
  Triple low = {kFar, kFar, kFar};
  Triple high = {-kFar, -kFar, -kFar};
  for (int i = 0; i < 8; ++i) {
    const Vec3 corner = {(i & 1) != 0 ? box.min.x : box.max.x, (i & 2) != 0 ? box.min.y : box.max.y,
                         (i & 4) != 0 ? box.min.z : box.max.z};
    const auto offset = FloatsOf(Rotate(body.state.rotation, corner));
    for (int axis = 0; axis < 3; ++axis) {
      const double coordinate = TripleOf(body.state.position)[axis] + offset[axis];
      low[axis] = std::min(low[axis], coordinate);
      high[axis] = std::max(high[axis], coordinate);
    }
  }
  return {low, high};
}

// Whether the body is within `margin` of the area. One that is negative shrinks the area.
bool IsNear(const World& world, const BodyInfo& body, const v1::Area& area, double margin) {
  if (area.has_layers() && (area.layers() & body.properties.layers) == 0) return false;
  if (area.region_case() == v1::Area::REGION_NOT_SET) return true;
  Triple center = TripleOf(area.center());
  if (area.follow() != 0) {
    const auto leader = world.GetBody(area.follow());
    if (!leader.ok()) return false;
    for (int axis = 0; axis < 3; ++axis) center[axis] += TripleOf(leader->state.position)[axis];
  }
  const auto [low, high] = BoundsOf(world, body);
  Triple gap;
  for (int axis = 0; axis < 3; ++axis) {
    const double half = TripleOf(area.half_extents())[axis] + std::min(margin, 0.0);
    gap[axis] = std::max({0.0, low[axis] - center[axis] - half, center[axis] - half - high[axis]});
  }
  return std::hypot(gap[0], gap[1], gap[2]) <= area.radius() + std::max(margin, 0.0);
}

bool IsWanted(const World& world, BodyId id, const v1::WatchWorldRequest& wanted, double margin) {
  const v1::Interest& interest = wanted.interest();
  const BodyInfo body = Must(world.GetBody(id));
  return !wanted.has_interest() ||
         std::count(interest.bodies().begin(), interest.bodies().end(), id) > 0 ||
         std::any_of(interest.areas().begin(), interest.areas().end(),
                     [&](const v1::Area& area) { return IsNear(world, body, area, margin); });
}

bool IsCopyOf(const client::BodyCopy& copy, const BodyState& state, double precision) {
  if (copy.activity != simulation::Encode(state.activity)) return false;
  const Quat& q = state.rotation;
  if (copy.step == 0) {
    return copy.pose == client::Pose{TripleOf(state.position), {q.x, q.y, q.z, q.w}} &&
           copy.linear_velocity == FloatsOf(state.linear_velocity) &&
           copy.angular_velocity == FloatsOf(state.angular_velocity);
  }
  for (int axis = 0; axis < 3; ++axis) {
    const double error = copy.pose.position[axis] - TripleOf(state.position)[axis];
    if (std::abs(error) > 0.5001 * copy.step) return false;
  }
  return copy.step == precision && AngleBetween(copy.pose.rotation, q) < 3.5 / 812;
}

AssertionResult MatchesBodies(const client::WorldCopy& copy, const World& world,
                              const v1::WatchWorldRequest& wanted, const Ids* held_before) {
  Ids skipped = BodiesOf(copy);
  const double margin = wanted.interest().margin();
  for (const BodyState& state : world.BodyStates()) {
    const bool was_held = held_before != nullptr && held_before->contains(state.id);
    if (skipped.erase(state.id) == 0) {
      if (!IsWanted(world, state.id, wanted, (was_held ? margin : 0) - kTooCloseToCall)) continue;
      return AssertionFailure() << "body " << state.id << " is missing";
    }
    const bool may_linger = was_held || held_before == nullptr;
    if (!IsWanted(world, state.id, wanted, (may_linger ? margin : 0) + kTooCloseToCall)) {
      return AssertionFailure() << "body " << state.id << " is not wanted";
    }
    if (!IsCopyOf(copy.bodies().at(state.id), state, wanted.precision())) {
      return AssertionFailure() << "body " << state.id << " has another state";
    }
  }
  if (skipped.empty()) return AssertionSuccess();
  return AssertionFailure() << "body " << *skipped.begin() << " does not exist";
}

AssertionResult MatchesCharacters(const client::WorldCopy& copy, const World& world) {
  size_t count = 0;
  for (const CharacterState& state : world.CharacterStates()) {
    if (!copy.bodies().contains(state.id)) continue;
    ++count;
    const auto held = copy.characters().find(state.id);
    if (held == copy.characters().end() ||
        held->second.SerializeAsString() != simulation::Encode(state).SerializeAsString()) {
      return AssertionFailure() << "character " << state.id << " has another state";
    }
  }
  return AssertionResult(count == copy.characters().size()) << "it has a stray character";
}

AssertionResult MatchesConstraintsAndGroups(const client::WorldCopy& copy, const World& world) {
  const auto holds_an_end = [&](ConstraintId id) {
    const auto def = world.GetConstraint(id);
    return def.ok() && (copy.bodies().contains(def->body_a) || copy.bodies().contains(def->body_b));
  };
  for (const auto& [id, state] : copy.constraints()) {
    if (!holds_an_end(id)) return AssertionFailure() << "constraint " << id << " is a stray";
  }
  for (const ConstraintState& state : world.ReportedConstraintStates()) {
    if (!holds_an_end(state.id)) continue;
    const auto held = copy.constraints().find(state.id);
    if (held == copy.constraints().end() || held->second.broken() != state.broken ||
        held->second.force().y() != state.force.y) {
      return AssertionFailure() << "constraint " << state.id << " has another state";
    }
  }
  for (const auto& [id, state] : copy.groups()) {
    if (!world.GetGroup(id).ok()) return AssertionFailure() << "group " << id << " is a stray";
  }
  for (const GroupState& state : world.ReportedGroupStates()) {
    if (!copy.groups().contains(state.id)) return AssertionFailure() << "no group " << state.id;
  }
  return AssertionSuccess();
}

std::string RandomArea(RandomCommands& random) {
  const auto length = [&] { return 0.25 * (1 + random.Below(8)); };
  std::string layers = random.Below(3) == 0 ? absl::StrCat(" layers: ", 1 << random.Below(3)) : "";
  if (random.Below(6) == 0) return layers;
  std::string area = absl::StrCat("center { x: ", length() - 1, " y: 1.1 }", layers);
  if (random.Below(2) == 0) absl::StrAppend(&area, " follow: ", 2 + random.Below(7));
  if (random.Below(2) == 0) return absl::StrCat(area, " radius: ", length());
  return absl::StrCat(area, " half_extents { x: ", length(), " y: 0.7 z: 9 }");
}

}  // namespace

Ids BodiesOf(const client::WorldCopy& copy) {
  Ids ids;
  for (const auto& [id, body] : copy.bodies()) ids.insert(id);
  return ids;
}

double AngleBetween(const std::array<float, 4>& a, const Quat& b) {
  const std::array<double, 4> other = {b.x, b.y, b.z, b.w};
  double minus = 0;
  double plus = 0;
  for (int i = 0; i < 4; ++i) {
    minus = std::hypot(minus, a[i] - other[i]);
    plus = std::hypot(plus, a[i] + other[i]);
  }
  return 4 * std::asin(std::min(minus, plus) / 2);
}

AssertionResult Matches(const client::WorldCopy& copy, const simulation::Simulation& sim,
                        const v1::WatchWorldRequest& wanted, const Ids* held_before) {
  if (copy.version().value_or(v1::Version()).hash() != sim.version().hash()) {
    return AssertionFailure() << "it has another hash";
  }
  AssertionResult result = MatchesBodies(copy, sim.world(), wanted, held_before);
  if (result) result = MatchesCharacters(copy, sim.world());
  return result ? MatchesConstraintsAndGroups(copy, sim.world()) : result;
}

v1::WatchWorldRequest RandomRequest(RandomCommands& random) {
  v1::WatchWorldRequest wanted;
  wanted.set_rate(std::array{0, 0, 20, 7}[random.Below(4)]);
  wanted.set_precision(std::array{0.0, 0.0, 0.001, 0.05}[random.Below(4)]);
  if (random.Below(3) == 0) return wanted;
  v1::Interest& interest = *wanted.mutable_interest();
  for (int i = random.Below(3); i > 0; --i)
    *interest.add_areas() = Parse<v1::Area>(RandomArea(random));
  for (int i = random.Below(3); i > 0; --i) interest.add_bodies(1 + random.Below(12));
  interest.set_margin(0.4 * random.Below(2));
  return wanted;
}

}  // namespace taut::test
