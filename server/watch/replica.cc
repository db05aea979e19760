#include "server/watch/replica.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "taut/assert.h"
#include "taut/embed/rotation.h"

namespace taut::watch {
namespace {

template <typename Item>
const Item* FindById(const std::vector<Item>& ascending, uint32_t id) {
  const auto found = std::ranges::lower_bound(ascending, id, {}, &Item::id);
  return found != ascending.end() && found->id == id ? &*found : nullptr;
}

// A row that changed after the set was taken is newer than the set, and stays.
template <typename Record, typename State>
void Refresh(Table<Record>& table, const std::vector<State>& states, uint64_t revision) {
  for (auto& row : table.rows()) {
    if (row.changed > revision) return;
    const State* state = FindById(states, row.state.id);
    row.reports = state != nullptr;
    if (state != nullptr) row.state = *state;
  }
}

}  // namespace

BodyBounds BodyRecord::bounds() const {
  const Vec3 offset = Rotate(state.rotation, extent.center);
  const Vec3 half = Abs(Rotate(state.rotation, {extent.half_extents.x, 0, 0})) +
                    Abs(Rotate(state.rotation, {0, extent.half_extents.y, 0})) +
                    Abs(Rotate(state.rotation, {0, 0, extent.half_extents.z}));
  const Position& origin = state.position;
  return {
      state.id,
      layers,
      {{origin.x + offset.x, origin.y + offset.y, origin.z + offset.z}, {half.x, half.y, half.z}}};
}

void Replica::Apply(const Update& update, Time now) {
  TAUT_ASSERT(cursors_.empty() ? update.full : update.version.revision() > version_.revision());
  version_ = update.version;
  tick_rate_ = update.tick_rate;
  if (update.full) Clear(version_.revision());
  ChangeBodies(update);
  ChangeConstraintsAndGroups(update);
  // Before the removals, while the last place of a body that has gone is still known.
  std::vector<EventLocation> locations;
  locations.reserve(update.report->events.size());
  for (const Event& event : update.report->events) locations.push_back(Locate(event, update));
  event_log_.Add(*update.report, std::move(locations));
  Remove(update);
  cursors_.emplace_back(
      Cursor{version_.revision(), version_.epoch(), version_.tick(), event_log_.end()}, now);
}

void Replica::Apply(const ReportingSet& reporting) {
  Refresh(constraints_, reporting.constraints, reporting.revision);
  Refresh(groups_, reporting.groups, reporting.revision);
}

void Replica::Trim(const Cursor& oldest, Time now) {
  // A cursor's resume window starts when the next one replaces it.
  while (cursors_.size() > kMaxCursors ||
         (cursors_.size() > 1 && now - cursors_[1].second > kResumeWindow)) {
    cursors_.pop_front();
  }
  const Cursor& resumable = cursors_.front().first;
  const uint64_t revision = std::min(oldest.revision, resumable.revision);
  bodies_.Compact(revision, kMaxKeptRemovals);
  constraints_.Compact(revision, kMaxKeptRemovals);
  groups_.Compact(revision, kMaxKeptRemovals);
  event_log_.Compact(std::min(oldest.event_offset, resumable.event_offset));
}

std::optional<Cursor> Replica::FindCursor(const v1::Version& version) const {
  const auto found = std::ranges::lower_bound(cursors_, version.revision(), {},
                                              [](const auto& each) { return each.first.revision; });
  if (found == cursors_.end()) return std::nullopt;
  const Cursor& cursor = found->first;
  const Cursor wanted{version.revision(), version.epoch(), version.tick(), cursor.event_offset};
  if (cursor == wanted && Reaches(cursor) && event_log_.Reaches(cursor.event_offset)) return cursor;
  return std::nullopt;
}

bool Replica::Reaches(const Cursor& cursor) const {
  return bodies_.Reaches(cursor.revision) && constraints_.Reaches(cursor.revision) &&
         groups_.Reaches(cursor.revision);
}

void Replica::ForEachConstraintOf(BodyId id,
                                  absl::FunctionRef<void(const ConstraintRow&)> visit) const {
  for (auto each = attachments_.lower_bound({id, 0});
       each != attachments_.end() && each->first == id; ++each) {
    visit(*constraints_.Find(each->second));
  }
}

const Grid& Replica::grid() {
  if (!grid_) {
    grid_.emplace();
    for (BodyRow& body : bodies_.rows()) UpdateCell(body);
  }
  return *grid_;
}

void Replica::Clear(uint64_t revision) {
  bodies_.Clear(revision);
  constraints_.Clear(revision);
  groups_.Clear(revision);
  characters_.clear();
  vehicles_.clear();
  attachments_.clear();
  grid_.reset();
}

void Replica::ChangeBodies(const Update& update) {
  const uint64_t revision = update.version.revision();
  auto character = update.report->characters.begin();
  auto vehicle = update.report->vehicles.begin();
  for (const BodyState& state : update.report->bodies) {
    BodyRow& body = bodies_.Change(state.id, revision);
    body.state = state;
    const bool was_character = body.is_character;
    body.is_character = character != update.report->characters.end() && character->id == state.id;
    if (body.is_character) {
      if (std::exchange(characters_[state.id], *character) != *character) {
        body.character_changed = revision;
      }
      ++character;
    } else if (was_character) {
      characters_.erase(state.id);
      body.character_changed = revision;
    }
    const bool was_vehicle = body.is_vehicle;
    body.is_vehicle = vehicle != update.report->vehicles.end() && vehicle->id == state.id;
    if (body.is_vehicle) {
      vehicles_[state.id] = *vehicle++;
    } else if (was_vehicle) {
      vehicles_.erase(state.id);
      body.character_changed = revision;
    }
    UpdateCell(body);
  }
  for (const BodyTraits& traits : update.traits) {
    const BodyRow* known = bodies_.Find(traits.id);
    if (known == nullptr || (known->layers == traits.layers && known->extent == traits.extent)) {
      continue;
    }
    BodyRow& body = bodies_.Change(traits.id, revision);
    body.layers = traits.layers;
    body.extent = traits.extent;
    UpdateCell(body);
  }
}

void Replica::ChangeConstraintsAndGroups(const Update& update) {
  const uint64_t revision = update.version.revision();
  for (const ConstraintState& state : update.report->constraints) {
    ConstraintRow& constraint = constraints_.Change(state.id, revision);
    constraint.state = state;
    constraint.reports = true;
    if (const ConstraintBodies* ends = FindById(update.ends, state.id)) {
      Attach(constraint, ends->body_a, ends->body_b);
    }
  }
  for (const GroupState& state : update.report->groups) {
    GroupRow& group = groups_.Change(state.id, revision);
    group.state = state;
    group.reports = true;
  }
}

void Replica::Remove(const Update& update) {
  const uint64_t revision = update.version.revision();
  for (const BodyId id : update.report->removed_bodies) {
    if (const BodyRow* body = bodies_.Find(id); body != nullptr && grid_) {
      grid_->Move(id, body->cell, {});
    }
    characters_.erase(id);
    vehicles_.erase(id);
    bodies_.Remove(id, revision);
  }
  for (const ConstraintId id : update.report->removed_constraints) {
    if (ConstraintRow* constraint = constraints_.Find(id)) Attach(*constraint, 0, 0);
    constraints_.Remove(id, revision);
  }
  for (const GroupId id : update.report->removed_groups) groups_.Remove(id, revision);
}

// With no bodies if any is unknown: better to tell every reader than to miss one.
EventLocation Replica::Locate(const Event& event, const Update& update) const {
  std::array<BodyId, 2> ids = {event.id, event.other_id};
  if (event.kind == EventKind::kGroupFellBack || event.kind == EventKind::kConstraintRemoved) {
    return {};
  }
  if (event.kind == EventKind::kConstraintBroken) {
    const ConstraintBodies* ends = FindById(update.ends, event.id);
    if (ends == nullptr) return {};
    ids = {ends->body_a, ends->body_b};
  }
  EventLocation locations;
  for (size_t i = 0; i < ids.size(); ++i) {
    if (ids[i] == kWorldBody) continue;
    const BodyRow* body = bodies_.Find(ids[i]);
    if (body == nullptr) return {};
    locations[i] = body->bounds();
  }
  return locations;
}

void Replica::UpdateCell(BodyRecord& body) {
  if (!grid_) return;
  constexpr double kRounding = 1.001;
  const double reach = kRounding * (Length(body.extent.center) + Length(body.extent.half_extents));
  const Grid::Cell cell = Grid::CellOf(body.state.position, reach);
  grid_->Move(body.state.id, std::exchange(body.cell, cell), cell);
}

void Replica::Attach(ConstraintRecord& constraint, BodyId body_a, BodyId body_b) {
  if (constraint.body_a == body_a && constraint.body_b == body_b) return;
  const ConstraintId id = constraint.state.id;
  attachments_.erase({std::exchange(constraint.body_a, body_a), id});
  attachments_.erase({std::exchange(constraint.body_b, body_b), id});
  for (const BodyId body : {body_a, body_b}) {
    if (body != kWorldBody) attachments_.insert({body, id});
  }
}

}  // namespace taut::watch
