// Balancing the masses and the inertias of a skeleton.
#include <algorithm>
#include <queue>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "solver/world/body_definition.h"
#include "solver/world/ids.h"
#include "solver/world/skeleton.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"
#include "taut/embed/rotation.h"

namespace taut {
namespace {

// A smaller rise is not made, so that rounding cannot make repeated calls creep.
constexpr float kLeastRise = 1.0001F;

// Below this, a parent and a small child of it could raise each other by turns.
constexpr float kMinInertiaRatio = 2;

struct BodyEdit {
  uint32_t slot;
  BodyProperties properties;
};

absl::Status ApplyAllOrNone(State& state, const std::vector<BodyEdit>& edits) {
  std::vector<BodyDefinition> definitions;
  for (const auto& [slot, properties] : edits) {
    const absl::StatusOr<BodyDefinition> definition = DefineBody(state, properties);
    if (!definition.ok()) {
      return FieldError("skeleton",
                        absl::StrCat("would take body ", state.bodies[slot].id, " out of range (",
                                     definition.status().message(), ")"),
                        absl::StatusCode::kFailedPrecondition);
    }
    definitions.push_back(*definition);
  }
  for (size_t i = 0; i < edits.size(); ++i) RedefineBody(state, edits[i].slot, definitions[i]);
  return absl::OkStatus();
}

// Raises each mass by the least that brings it within `ratio` of its neighbours'. The heaviest body
// left can rise no further, so each is settled once. False if none rose.
bool RaiseMasses(const std::vector<Bone>& bones, double ratio, std::vector<double>& masses) {
  std::priority_queue<std::pair<double, uint32_t>> heaviest;
  for (uint32_t i = 0; i < bones.size(); ++i) heaviest.emplace(masses[i], i);
  bool rose = false;
  while (!heaviest.empty()) {
    const auto [mass, bone] = heaviest.top();
    heaviest.pop();
    if (mass < masses[bone]) continue;
    for (const uint32_t neighbor : bones[bone].neighbors) {
      if (mass / ratio <= masses[neighbor]) continue;
      rose |= mass / ratio > kLeastRise * masses[neighbor];
      masses[neighbor] = mass / ratio;
      heaviest.emplace(masses[neighbor], neighbor);
    }
  }
  return rose;
}

double Sum(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += value;
  return sum;
}

// Whatever its locks. The body's properties have passed these checks before.
Vec3 MomentsOf(const State& state, uint32_t slot) {
  const Vec3 inverse =
      ComputeMass(state.details[slot].properties, state.bodies[slot].geometry)->inverse_moments;
  return {1 / inverse.x, 1 / inverse.y, 1 / inverse.z};
}

float Greatest(const Vec3& v) { return Max(Max(v.x, v.y), v.z); }

// Each child is raised towards an equal share of its parent, so that heavy legs cannot hide a light
// tail. Nothing is lowered: a body that turns more easily than its shape would is harder to hold.
void RaiseMoments(const std::vector<Bone>& bones, float ratio, std::vector<Vec3>& moments) {
  std::vector<float> sizes(bones.size());
  std::ranges::transform(moments, sizes.begin(), Greatest);
  const auto raise = [&](size_t bone, float size) {
    sizes[bone] = Clamp(size, sizes[bone], 2 * Greatest(moments[bone]));
  };
  for (size_t i = 0; i < bones.size(); ++i) {
    const auto count = static_cast<float>(bones[i].children.size());
    for (const uint32_t child : bones[i].children) raise(child, sizes[i] / (ratio * count));
  }
  for (size_t i = bones.size(); i-- > 0;) {
    float sum = 0;
    for (const uint32_t child : bones[i].children) sum += sizes[child];
    raise(i, sum / ratio);
  }
  for (size_t i = 0; i < bones.size(); ++i) {
    const Vec3 scaled = (sizes[i] / Greatest(moments[i])) * moments[i];
    const Vec3 wanted = Min(Max(scaled, Splat(sizes[i] / ratio)), 2 * moments[i]);
    if (Greatest(wanted - kLeastRise * moments[i]) > 0) moments[i] = wanted;
  }
}

Symmetric3 TensorOf(const Vec3& moments, const Quat& principal_axes) {
  const Mat3 axes = ToMatrix(principal_axes);
  const auto column = [&](const Vec3& direction) {
    return Rotate(axes, Scale(moments, Unrotate(axes, direction)));
  };
  const Vec3 x = column({1, 0, 0});
  const Vec3 y = column({0, 1, 0});
  return {x.x, y.y, column({0, 0, 1}).z, x.y, x.z, y.z};
}

}  // namespace

absl::Status World::OptimizeInertia(const InertiaOptimization& options) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
  TAUT_RETURN_IF_ERROR(
      CheckRange("max_ratio", options.max_ratio, kMinInertiaRatio, limits::kMaxSkeletonRatio));
  TAUT_RETURN_IF_ERROR(CheckRange("passes", options.passes, 1, limits::kMaxInertiaPasses));
  TAUT_ASSIGN_OR_RETURN(bones, FindBones(state, options.skeleton));

  std::vector<Vec3> moments;
  moments.reserve(bones.size());
  for (const Bone& bone : bones) moments.push_back(MomentsOf(state, bone.slot));
  for (int pass = 0; pass < options.passes; ++pass) RaiseMoments(bones, options.max_ratio, moments);

  std::vector<BodyEdit> edits;
  for (size_t i = 0; i < bones.size(); ++i) {
    const Body& body = state.bodies[bones[i].slot];
    if (moments[i] == MomentsOf(state, bones[i].slot)) continue;
    edits.push_back({bones[i].slot, state.details[bones[i].slot].properties});
    edits.back().properties.inertia = TensorOf(moments[i], body.principal_axes);
  }
  return ApplyAllOrNone(state, edits);
}

absl::Status World::OptimizeMass(const MassOptimization& options) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
  TAUT_RETURN_IF_ERROR(CheckRange("max_ratio", options.max_ratio, 1, limits::kMaxSkeletonRatio));
  TAUT_ASSIGN_OR_RETURN(bones, FindBones(state, options.skeleton));

  std::vector<double> masses;
  masses.reserve(bones.size());
  for (const Bone& bone : bones) masses.push_back(state.details[bone.slot].mass.mass);
  const double total = Sum(masses);
  if (!RaiseMasses(bones, options.max_ratio, masses)) return absl::OkStatus();
  const double scale = total / Sum(masses);

  std::vector<BodyEdit> edits;
  for (size_t i = 0; i < bones.size(); ++i) {
    const BodyDetails& details = state.details[bones[i].slot];
    const auto mass = static_cast<float>(scale * masses[i]);
    BodyProperties properties = details.properties;
    properties.mass = mass;
    if (properties.inertia) properties.inertia = (mass / details.mass.mass) * *properties.inertia;
    edits.push_back({bones[i].slot, properties});
  }
  return ApplyAllOrNone(state, edits);
}

}  // namespace taut
