#include "client/viewer/world_view.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/simulation/codec/encode.h"

namespace taut::viewer {
namespace {

Layout::Body LayoutBodyOf(const v1::Body& body) {
  Layout::Body listed = {body.id(),     body.shape(),    body.group(),
                         body.motion(), body.presence(), body.name()};
  if (body.has_scale()) listed.scale = {body.scale().x(), body.scale().y(), body.scale().z()};
  listed.children.assign(body.children().begin(), body.children().end());
  for (const v1::HeightPatch& patch : body.patched_heights().patches()) {
    std::vector<double>& numbers = listed.patches.emplace_back();
    for (const uint32_t number : {patch.column(), patch.row(), patch.columns()})
      numbers.push_back(number);
    numbers.insert(numbers.end(), patch.heights().begin(), patch.heights().end());
  }
  return listed;
}

client::BodyCopy CopyOf(const BodyState& state) {
  const auto& [x, y, z, w] = state.rotation;
  return {.pose = {{state.position.x, state.position.y, state.position.z}, {x, y, z, w}},
          .activity = simulation::Encode(state.activity)};
}

void InheritGroup(const v1::Constraint& constraint, Layout& layout) {
  for (const uint32_t id : {constraint.body_a(), constraint.body_b()}) {
    const std::optional<size_t> place = layout.Find(id);
    if (!place) continue;
    Layout::Body& body = layout.bodies[*place];
    if (body.group == 0 && body.motion == v1::MOTION_DYNAMIC) body.group = constraint.group();
  }
}

}  // namespace

std::optional<size_t> Layout::Find(uint32_t id) const {
  const auto found = std::ranges::lower_bound(bodies, id, {}, &Body::id);
  if (found == bodies.end() || found->id != id) return std::nullopt;
  return found - bodies.begin();
}

absl::StatusOr<Layout> ReadLayout(const WorldReader& reads, ShapesByKey& shapes) {
  Layout layout;
  ShapesByKey found;
  TAUT_RETURN_IF_ERROR(
      reads.ForEachPage<v1::ListBodiesRequest>([&](const v1::ListBodiesResponse& page) {
        for (const v1::BodyInfo& info : page.bodies())
          layout.bodies.push_back(LayoutBodyOf(info.body()));
      }));
  TAUT_RETURN_IF_ERROR(
      reads.ForEachPage<v1::ListShapesRequest>([&](const v1::ListShapesResponse& page) {
        for (v1::Shape shape : page.shapes()) {
          std::string& key = layout.shapes[shape.id()];
          shape.clear_id();
          key = absl::StrCat(std::hash<std::string>()(shape.SerializeAsString()));
          found[key] = std::move(shape);
        }
      }));
  TAUT_RETURN_IF_ERROR(
      reads.ForEachPage<v1::ListConstraintsRequest>([&](const v1::ListConstraintsResponse& page) {
        for (const v1::Constraint& constraint : page.constraints())
          InheritGroup(constraint, layout);
      }));
  shapes = std::move(found);
  return layout;
}

Layout LayoutOf(const recording::RecordedFrame& frame) {
  Layout layout{.shapes = frame.shapes};
  for (const auto& [id, body] : frame.bodies)
    layout.bodies.push_back(LayoutBodyOf(body.definition));
  return layout;
}

WorldView ViewOf(const simulation::Simulation& simulation) {
  const auto state_of = [&world = simulation.world()](uint32_t id) {
    const absl::StatusOr<BodyInfo> body = world.GetBody(id);
    return body.ok() ? std::optional(CopyOf(body->state)) : std::nullopt;
  };
  return {.version = simulation.version(), .state_of = state_of, .reads = WorldReader(simulation)};
}

WorldView ViewOf(const recording::RecordedFrame& frame) {
  const auto state_of = [&bodies = frame.bodies](uint32_t id) {
    const auto body = bodies.find(id);
    return body != bodies.end() ? std::optional(CopyOf(body->second.state)) : std::nullopt;
  };
  return {.version = frame.version, .state_of = state_of, .frame = &frame};
}

}  // namespace taut::viewer
