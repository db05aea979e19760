#include <utility>

#include "absl/strings/str_cat.h"
#include "solver/state/object_hash.h"
#include "solver/world/body_definition.h"
#include "solver/world/ids.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"

namespace taut {
namespace {

// A save or a transaction may share the map.
ShapeMap& EditShapes(State& state) {
  if (state.shapes.use_count() > 1) state.shapes = std::make_shared<ShapeMap>(*state.shapes);
  return *state.shapes;
}

absl::Status CheckPresent(const std::shared_ptr<const Shape>& shape) {
  return shape != nullptr ? absl::OkStatus() : FieldError("shape", "must not be null");
}

}  // namespace

absl::StatusOr<ShapeId> World::CreateShape(ShapeId id, std::shared_ptr<const Shape> shape) {
  State& state = impl_->state;
  TAUT_RETURN_IF_ERROR(CheckPresent(shape));
  TAUT_RETURN_IF_ERROR(CheckRoom("id", "shapes", state.shapes->size(), limits::kMaxShapes));
  TAUT_ASSIGN_OR_RETURN(claimed,
                        ClaimId("shape", id, state.shapes->contains(id), state.next_shape_id));
  state.hash_sum += HashShape(claimed, *shape);
  EditShapes(state).emplace(claimed, std::move(shape));
  return claimed;
}

absl::Status World::UpdateShape(ShapeId id, std::shared_ptr<const Shape> shape) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
  TAUT_RETURN_IF_ERROR(CheckPresent(shape));
  TAUT_ASSIGN_OR_RETURN(old, GetShape(id));
  if (shape->content_hash() == old->content_hash()) return absl::OkStatus();
  std::vector<std::pair<uint32_t, BodyDefinition>> users;
  for (const BodyId body : BodyIds()) {
    const uint32_t slot = state.body_slots.Find(body);
    const BodyProperties& properties = state.details[slot].properties;
    if (properties.shape != id && CrouchShapeOf(properties) != id) continue;
    const auto definition = DefineBody(state, properties, {id, shape});
    if (!definition.ok()) {
      return FieldError("id",
                        absl::StrCat("body ", body, " could not take the new shape (",
                                     definition.status().message(), ")"),
                        absl::StatusCode::kFailedPrecondition);
    }
    users.emplace_back(slot, *definition);
  }
  for (const auto& [slot, definition] : users) RedefineBody(state, slot, definition);
  state.hash_sum += HashShape(id, *shape) - HashShape(id, *old);
  EditShapes(state)[id] = std::move(shape);
  return absl::OkStatus();
}

absl::Status World::DeleteShape(ShapeId id) {
  State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(shape, GetShape(id));
  if (const uint32_t users = state.shape_users.Find(id); users != kNone) {
    return FieldError("id", absl::StrCat("shape ", id, " is still used by ", users, " bodies"),
                      absl::StatusCode::kFailedPrecondition);
  }
  state.hash_sum -= HashShape(id, *shape);
  EditShapes(state).erase(id);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Shape>> World::GetShape(ShapeId id) const {
  const auto found = impl_->state.shapes->find(id);
  if (found == impl_->state.shapes->end()) return UnknownId("id", "shape", id);
  return found->second;
}

std::vector<ShapeId> World::ShapeIds() const {
  std::vector<ShapeId> ids;
  ids.reserve(impl_->state.shapes->size());
  for (const auto& [id, shape] : *impl_->state.shapes) ids.push_back(id);
  return ids;
}

}  // namespace taut
