#include "tests/solver/support/builder.h"

#include <cstdlib>
#include <iostream>
#include <variant>

namespace taut::testing {

namespace {

bool AllDirect() { return std::getenv("TAUT_TEST_DIRECT") != nullptr; }

}  // namespace

void Must(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status << '\n';
  std::abort();
}

MeshDef Terrain(int cells, float cell_size, const std::function<float(float, float)>& height) {
  MeshDef mesh;
  const uint32_t side = cells + 1;
  for (uint32_t i = 0; i < side * side; ++i) {
    const uint32_t row = i / side;
    const uint32_t column = i % side;
    const float x = cell_size * (column - cells / 2.0F);
    const float z = cell_size * (row - cells / 2.0F);
    mesh.vertices.push_back({x, height(x, z), z});
    if (row == 0 || column == 0) continue;
    mesh.indices.insert(mesh.indices.end(), {i, i - side, i - 1, i - 1, i - side, i - side - 1});
  }
  return mesh;
}

BodyId Builder::Add(BodyDef def) {
  constexpr GroupId kDirect = 1000;
  if (AllDirect()) {
    if (!world.GetGroup(kDirect).ok())
      Must(world.CreateGroup({.id = kDirect, .solver = GroupSolver::kDirect}));
    def.properties.group = kDirect;
  }
  return Must(world.CreateBody(def));
}

ConstraintId Builder::Add(ConstraintDef def) {
  def.accurate |= AllDirect();
  return Must(world.CreateConstraint(def));
}

ConstraintId Builder::Join(BodyId a, BodyId b, const JointDef& joint, GroupId group) {
  const Position anchor = std::visit(
      [](const auto& def) {
        if constexpr (requires { def.anchor; })
          return std::optional(def.anchor).value_or(Position{});
        return Position{};
      },
      joint);
  const auto local = [&](BodyId id) {
    if (id == kWorldBody) return anchor;
    return Position{} + Unrotate((*this)[id].rotation, anchor - (*this)[id].position);
  };
  anchors_.push_back({a, b, local(a), local(b)});
  return Add({.body_a = a, .body_b = b, .joint = joint, .group = group});
}

void Builder::Change(ConstraintId id, const std::function<void(ConstraintDef&)>& change) {
  ConstraintDef def = Must(world.GetConstraint(id));
  change(def);
  Must(world.UpdateConstraint(def));
}

void Builder::Update(BodyId id, const std::function<void(BodyProperties&)>& change) {
  BodyProperties properties = Must(world.GetBody(id)).properties;
  change(properties);
  Must(world.UpdateBody(id, properties));
}

void Builder::Step(int ticks) {
  Changes changes;
  for (int tick = 0; tick < ticks; ++tick) {
    world.Step(&changes);
    events.insert(events.end(), changes.events.begin(), changes.events.end());
  }
}

float Builder::Energy() const {
  float energy = 0;
  for (const BodyId id : world.BodyIds()) {
    const auto [properties, state, mass] = Must(world.GetBody(id));
    const Vec3 spin = Unrotate(state.rotation, state.angular_velocity);
    energy +=
        (mass.mass * LengthSquared(state.linear_velocity) + Dot(spin, mass.inertia * spin)) / 2 -
        mass.mass * Dot(world.settings().gravity, state.position - Position{});
  }
  return energy;
}

float Builder::MeanGap() const {
  const auto place = [&](BodyId id, const Position& local) {
    if (id == kWorldBody) return local;
    return (*this)[id].position + Rotate((*this)[id].rotation, local - Position{});
  };
  float sum = 0;
  for (const auto& [a, b, on_a, on_b] : anchors_) sum += Length(place(a, on_a) - place(b, on_b));
  return sum / static_cast<float>(anchors_.size());
}

}  // namespace taut::testing
