#include "server/simulation/rollback/fracture_seeds.h"

#include <algorithm>
#include <variant>

namespace taut::simulation {

void FractureSeeds::Note(const Footprint& footprint) {
  for (const Footprint::FractureEdit& edit : footprint.fracture_edits()) Note(edit);
  for (const Footprint::Command& command : footprint.commands()) {
    if (command.kind == Footprint::Kind::kSpawns)
      NoteSpawn(footprint.NamesOf(command)[0].id, footprint.NamesOf(command)[1].id);
  }
}

void FractureSeeds::NoteSpawn(uint32_t prefab, uint32_t id_base) {
  const auto found = checkpoint_.prefabs().prefabs().find(prefab);
  if (found == checkpoint_.prefabs().prefabs().end()) return;
  for (const BodyDef& def : found->second.compiled->bodies) {
    if (!def.properties.fracture) continue;
    Note({id_base + def.id, id_base + def.properties.fracture->first_piece_id,
          found->second.first_shape + (def.properties.shape - 1)});
  }
}

void FractureSeeds::Note(const Footprint::FractureEdit& edit) {
  Whole& whole = wholes_[edit.body < kFirstAssignedId ? edit.body : 0];
  if (whole.ids.insert(edit.body).second) {
    const absl::StatusOr<BodyInfo> body = checkpoint_.world().GetBody(edit.body);
    if (body.ok() && body->properties.fracture) {
      whole.first_piece_ids.insert(body->properties.fracture->first_piece_id);
      NoteShape(body->properties.shape, whole);
    }
  }
  if (edit.first_piece_id != 0) whole.first_piece_ids.insert(edit.first_piece_id);
  if (edit.shape != 0) NoteShape(edit.shape, whole);
  whole.may_shed_any |= edit.shed.empty();
  whole.shed.insert(edit.shed.begin(), edit.shed.end());
}

void FractureSeeds::NoteShape(ShapeId shape, Whole& whole) const {
  const auto found = checkpoint_.world().GetShape(shape);
  const auto* compound = found.ok() ? std::get_if<CompoundDef>(&(*found)->def()) : nullptr;
  if (compound != nullptr)
    whole.children = std::max(whole.children, static_cast<uint32_t>(compound->children.size()));
}

size_t FractureSeeds::CountPieces() const {
  size_t pieces = 0;
  for (const auto& [key, whole] : wholes_) pieces += whole.first_piece_ids.size() * whole.children;
  return pieces;
}

void FractureSeeds::AddTo(ReachedSet& reached) const {
  for (const auto& [key, whole] : wholes_) {
    if (whole.first_piece_ids.empty()) continue;
    for (const BodyId id : whole.ids) reached.Add(IdSpace::kBody, id);
    for (const BodyId first : whole.first_piece_ids) {
      for (uint32_t child = 0; child < whole.children && !reached.overflowed(); ++child) {
        if (whole.may_shed_any || whole.shed.contains(child))
          reached.Add(IdSpace::kBody, first + child);
      }
    }
  }
}

}  // namespace taut::simulation
