// Edits of a body's height field. They are kept as whole tiles, so that however many overlap, they
// take no more than the area that they have touched.
#include <algorithm>
#include <memory>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "solver/broad_phase/bounds.h"
#include "solver/geometry/height_field.h"
#include "solver/state/activity.h"
#include "solver/state/object_hash.h"
#include "solver/world/body_definition.h"
#include "solver/world/ids.h"
#include "solver/world/world_impl.h"
#include "taut/embed/float_environment.h"

namespace taut {
namespace {

constexpr uint32_t kTileSide = 8;

uint32_t RowsOf(const HeightPatch& patch) { return patch.heights.size() / patch.columns; }

HeightPatch TileOf(const HeightField& field, uint32_t column, uint32_t row) {
  HeightPatch tile = {column, row, std::min(kTileSide, field.columns() - column)};
  for (uint32_t r = row; r < std::min(row + kTileSide, field.rows()); ++r) {
    for (uint32_t c = column; c < column + tile.columns; ++c)
      tile.heights.push_back(field.Point(c, r).y);
  }
  return tile;
}

void Overwrite(const HeightPatch& patch, HeightPatch& tile) {
  for (uint32_t i = 0; i < tile.heights.size(); ++i) {
    // One before the patch wraps round.
    const uint32_t column = tile.column + i % tile.columns - patch.column,
                   row = tile.row + i / tile.columns - patch.row;
    if (column < patch.columns && row < RowsOf(patch))
      tile.heights[i] = patch.heights[row * patch.columns + column];
  }
}

// The tiles that it touches come last, in place of the earlier patches that lie within them.
HeightPatches WithPatch(const HeightPatches* earlier, const HeightField& field,
                        const HeightPatch& patch) {
  const auto tile_at = [](uint32_t sample) { return sample / kTileSide * kTileSide; };
  const uint32_t first_column = tile_at(patch.column),
                 end_column = tile_at(patch.column + patch.columns - 1) + kTileSide;
  const uint32_t first_row = tile_at(patch.row),
                 end_row = tile_at(patch.row + RowsOf(patch) - 1) + kTileSide;
  HeightPatches all = earlier != nullptr ? *earlier : HeightPatches{};
  std::erase_if(all.patches, [&](const HeightPatch& old) {
    return old.column >= first_column && old.column + old.columns <= end_column &&
           old.row >= first_row && old.row + RowsOf(old) <= end_row;
  });
  for (uint32_t row = first_row; row < end_row; row += kTileSide) {
    for (uint32_t column = first_column; column < end_column; column += kTileSide)
      Overwrite(patch, all.patches.emplace_back(TileOf(field, column, row)));
  }
  return all;
}

absl::Status CheckRoomFor(const HeightPatches& all) {
  size_t samples = 0;
  for (const HeightPatch& patch : all.patches) samples += patch.heights.size();
  if (all.patches.size() <= limits::kMaxHeightPatches && samples <= limits::kMaxPatchedSamples)
    return absl::OkStatus();
  return FieldError("heights",
                    absl::StrCat("would patch over ", limits::kMaxPatchedSamples,
                                 " samples of the body; replace its shape"),
                    absl::StatusCode::kResourceExhausted);
}

// Holds the cells that it changes, at any height that the field has had.
Aabb BoundsOf(const State& state, uint32_t slot, const HeightPatch& patch,
              const Aabb& field_bounds) {
  const HeightField& field = *state.bodies[slot].geometry->height_field;
  const auto corner = [&](float column, float height, float row) {
    return Vec3{column * field.spacing_x(), height, row * field.spacing_z()};
  };
  const Aabb local = {
      corner(static_cast<float>(patch.column) - 2, field_bounds.min.y,
             static_cast<float>(patch.row) - 2),
      corner(static_cast<float>(patch.column + patch.columns + 1), field_bounds.max.y,
             static_cast<float>(patch.row + RowsOf(patch) + 1))};
  const BodyMotion& motion = state.motions[slot];
  return ToWorld(RotatedBounds(local, ToMatrix(motion.rotation)),
                 Origin(state.bodies[slot], motion));
}

void DisturbWithin(State& state, uint32_t slot, const Aabb& box) {
  state.pairs.ForEach(slot, [&](uint32_t /*pair*/, uint32_t other) {
    if (Overlap(state.proxies[other].bounds, box)) WakeBody(state, other);
    // One that is elsewhere may have been told how far it is from the old ground.
    if (state.bodies[other].awake()) state.proxies.Edit(other).last.turn = kInfinity;
  });
}

}  // namespace

absl::Status World::PatchHeights(BodyId id, const HeightPatch& patch) {
  const StandardFloatEnvironment environment;
  State& state = impl_->state;
  TAUT_ASSIGN_OR_RETURN(slot, FindBody(state, "id", id));
  const Geometry* geometry = state.bodies[slot].geometry;
  BodyProperties properties = state.details[slot].properties;
  if (geometry == nullptr || geometry->kind != ShapeKind::kHeightField ||
      properties.scale != Splat(1))
    return FieldError("id", absl::StrCat("body ", id, " has no height field, or has a scale"),
                      absl::StatusCode::kFailedPrecondition);
  const std::shared_ptr<const Shape>& shape = state.shapes->at(properties.shape);
  TAUT_RETURN_IF_ERROR(
      Within("patch", CheckHeightPatch(patch, std::get<HeightFieldDef>(shape->def()))));
  properties.patched_heights = std::make_shared<HeightPatches>(
      WithPatch(properties.patched_heights.get(), *geometry->height_field, patch));
  TAUT_RETURN_IF_ERROR(Within("patch", CheckRoomFor(*properties.patched_heights)));
  const std::shared_ptr<const Shape> patched =
      state.derived_shapes.FindPatched(shape, properties, *ShapeOf(state, slot), patch);
  TAUT_ASSIGN_OR_RETURN(definition, DefineBody(state, properties));

  const Aabb before = geometry->bounds;
  // Bodies that were created asleep since the last tick have no pairs to be found by.
  if (state.fresh_sleepers > 0) DisturbSurroundings(state, slot);
  DisturbWithin(state, slot,
                BoundsOf(state, slot, patch, Union(before, patched->geometry().bounds)));
  UninstallDefinition(state, slot);
  InstallDefinition(state, slot, definition);
  if (!Contains(before, patched->geometry().bounds)) state.displaced.Insert(slot);
  ConcludeEdit(state, slot);
  return absl::OkStatus();
}

}  // namespace taut
