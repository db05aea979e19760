// A scene is held to the rules of creation, which a live world may have outgrown.
#include "server/simulation/save/export.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "server/simulation/codec/encode.h"
#include "server/simulation/codec/message_writer.h"
#include "server/simulation/prefabs/renumber.h"
#include "server/simulation/save/state_codec.h"
#include "taut/embed/float_environment.h"
#include "taut/embed/record.h"
#include "taut/embed/vec.h"

namespace taut::save {
namespace {

// A scene cannot choose an assigned id. It leaves those out, and they are assigned again in the
// same order, without their gaps.
class Renumbering {
 public:
  explicit Renumbering(std::vector<uint32_t> ids) : assigned_(std::move(ids)) {
    std::erase_if(assigned_, [](uint32_t id) { return id < kFirstAssignedId; });
  }

  static uint32_t Own(uint32_t id) { return id < kFirstAssignedId ? id : 0; }
  uint32_t Reference(uint32_t id) const {
    if (id < kFirstAssignedId) return id;
    return kFirstAssignedId + (std::ranges::lower_bound(assigned_, id) - assigned_.begin());
  }

 private:
  std::vector<uint32_t> assigned_;
};

Position Clamped(const Position& p, double bound) {
  const auto clamp = [&](double x) { return std::clamp(x, -bound, bound); };
  return {clamp(p.x), clamp(p.y), clamp(p.z)};
}

Vec3 AtMost(const Vec3& v, float limit) {
  const float length = Length(v);
  return length <= limit ? v : (0.99999F * limit / length) * v;
}

class Exporter {
 public:
  explicit Exporter(const World& world)
      : world_(world),
        shapes_(world.ShapeIds()),
        groups_(world.GroupIds()),
        bodies_(world.BodyIds()),
        constraints_(world.ConstraintIds()) {}

  v1::Body Body(const BodyRecord& record) const {
    const WorldSettings& settings = world_.settings();
    BodyDef def = record.def;
    def.position = Clamped(def.position, settings.max_distance);
    // With its target gone, nothing would stop it.
    def.linear_velocity = record.target ? Vec3{} : AtMost(def.linear_velocity, limits::kMaxSpeed);
    def.angular_velocity = record.target ? Vec3{} : AtMost(def.angular_velocity, limits::kMaxSpin);
    def.asleep = record.activity != Activity::kAwake && def.properties.motion == Motion::kDynamic &&
                 def.properties.allow_sleep && settings.allow_sleep;
    return simulation::EncodeAs<v1::Body>(Renumbered(def));
  }

  v1::Constraint Constraint(const ConstraintRecord& record) const {
    ConstraintDef def = record.def;
    simulation::ClearPlacement(def.joint);
    def.local_frames = {Reachable(def.body_a, record.frames.a),
                        Reachable(def.body_b, record.frames.b)};
    def.parent_dominates = def.parent_dominates && def.body_b != kWorldBody &&
                           world_.GetBody(def.body_b)->properties.motion == Motion::kDynamic;
    return simulation::Encode(Renumbered(def));
  }

  template <typename Def>
  Def Renumbered(Def def) const {
    const uint32_t own = Renumbering::Own(def.id);
    simulation::Renumber(def, [&](IdSpace space, uint32_t id) {
      if (space == IdSpace::kShape) return shapes_.Reference(id);
      if (space == IdSpace::kGroup) return groups_.Reference(id);
      return (space == IdSpace::kBody ? bodies_ : constraints_).Reference(id);
    });
    def.id = own;
    return def;
  }

  void SetPair(BodyId a, BodyId b, v1::BodyPair& out) const {
    out.set_body_a(bodies_.Reference(a));
    out.set_body_b(bodies_.Reference(b));
  }

 private:
  // A kind that has no anchor puts one at its child, however far away its parent is.
  Frame Reachable(BodyId body, const Frame& frame) const {
    if (body == kWorldBody) return {Clamped(frame.position, limits::kMaxDistance), frame.rotation};
    const Vec3 center = world_.GetBody(body)->mass.center_of_mass;
    const Vec3 arm = (frame.position - Position{}) - center;
    return Length(arm) <= limits::kMaxLength ? frame : Frame{Position{} + center, frame.rotation};
  }

  const World& world_;
  Renumbering shapes_, groups_, bodies_, constraints_;
};

}  // namespace

v1::Scene Export(const simulation::SavedState& saved_state, simulation::Uploads& uploads) {
  const StandardFloatEnvironment environment;
  const World world = WorldAt(saved_state);
  const WorldRecord record = RecordOf(world);
  const Exporter exporter(world);
  v1::Scene scene;
  *scene.mutable_settings() = simulation::Encode(record.settings);
  for (const auto& [id, shape] : record.shapes) {
    v1::Shape& added = *scene.add_shapes() = simulation::Encode(Renumbering::Own(id), *shape);
    added.clear_dropped_triangles();
    if (added.has_upload()) uploads.insert_or_assign(added.upload(), shape);
  }
  for (const GroupDef& def : record.groups) {
    *scene.add_groups() = simulation::Encode(exporter.Renumbered(def));
  }
  for (const BodyRecord& body : record.bodies) *scene.add_bodies() = exporter.Body(body);
  for (const ConstraintRecord& constraint : record.constraints) {
    *scene.add_constraints() = exporter.Constraint(constraint);
  }
  for (const auto& [a, b] : record.ignored_pairs)
    exporter.SetPair(a, b, *scene.add_ignored_pairs());
  return scene;
}

}  // namespace taut::save
