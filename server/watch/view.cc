#include "server/watch/view.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace taut::watch {
namespace {

template <typename State>
void SortStates(std::vector<State>& states) {
  if (!std::ranges::is_sorted(states, {}, &State::id)) std::ranges::sort(states, {}, &State::id);
}

void SortIds(std::vector<uint32_t>& ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

void Sort(Snapshot& snapshot) {
  simulation::Report& changes = snapshot.changes;
  SortStates(snapshot.moving_bodies);
  SortStates(changes.bodies);
  SortStates(changes.characters);
  SortStates(changes.vehicles);
  SortStates(changes.constraints);
  SortStates(changes.groups);
  for (auto* ids : {&changes.removed_bodies, &changes.removed_constraints, &changes.removed_groups,
                    &snapshot.entered_bodies, &snapshot.left_bodies, &snapshot.left_constraints}) {
    SortIds(*ids);
  }
}

// Copies rows of the replica into a snapshot, for a reader at the revision `since`.
class RowCopier {
 public:
  RowCopier(Replica& replica, uint64_t since, Snapshot& snapshot)
      : replica_(replica), since_(since), snapshot_(snapshot) {
    if (snapshot.full || snapshot.precision == 0) return;
    replica.bodies().ForEachTombstone(since, [&](const auto& tombstone) {
      if (replica.bodies().Find(tombstone.id) != nullptr) recreated_.insert(tombstone.id);
    });
  }

  bool HasChanged(const auto& row) const { return row.changed > since_; }

  void Add(const BodyRow& body, bool is_new) {
    const bool character_changed =
        body.character_changed > since_ || recreated_.contains(body.state.id);
    // An exact state with no character's beside it is what tells that a body has ceased to be one.
    const bool rounded = snapshot_.precision > 0 && body.state.activity == Activity::kAwake &&
                         (is_new || body.is_character || !character_changed);
    (rounded ? snapshot_.moving_bodies : snapshot_.changes.bodies).push_back(body.state);
    if (body.is_vehicle) snapshot_.changes.vehicles.push_back(replica_.VehicleOf(body.state.id));
    if (body.is_character && (is_new || character_changed || !rounded)) {
      snapshot_.changes.characters.push_back(replica_.CharacterOf(body.state.id));
    }
  }

  // For a table that no interest filters.
  template <typename Record, typename State>
  void AddAll(Table<Record>& table, std::vector<State>& states, std::vector<uint32_t>& removed) {
    if (snapshot_.full) {
      for (const auto& row : table.rows()) {
        if (row.reports) states.push_back(row.state);
      }
      return;
    }
    table.ForEachChanged(since_, [&](const auto& row) { states.push_back(row.state); });
    ForEachRemoved(table, [&](uint32_t id) { removed.push_back(id); });
  }

  template <typename Record>
  void ForEachRemoved(const Table<Record>& table, auto visit) const {
    table.ForEachTombstone(since_, [&](const auto& tombstone) {
      if (table.Find(tombstone.id) == nullptr) visit(tombstone.id);
    });
  }

 private:
  Replica& replica_;
  const uint64_t since_;
  Snapshot& snapshot_;
  absl::flat_hash_set<BodyId> recreated_;  // each may have been a character before
};

// Makes the ids that a reader knows match an interest, and lists the differences in a snapshot. A
// row may be visited more than once.
class InterestFilter {
 public:
  InterestFilter(Replica& replica, uint64_t since, const ResolvedInterest& interest,
                 KnownIds& known, Snapshot& snapshot)
      : replica_(replica),
        since_(since),
        interest_(interest),
        known_(known),
        snapshot_(snapshot),
        copier_(replica, since, snapshot) {}

  // For a reader that holds nothing.
  void UpdateCovered() {
    interest_.ForEachCandidate({}, replica_, [&](const BodyRow& body) { Update(body, false); });
    UpdateAttached(snapshot_.entered_bodies);
  }

  void UpdateChanged(const ResolvedInterest& earlier) {
    DropRemoved();
    replica_.bodies().ForEachChanged(since_, [&](const BodyRow& body) { Update(body, true); });
    interest_.ForEachCandidate(earlier, replica_,
                               [&](const BodyRow& body) { Update(body, false); });
    replica_.constraints().ForEachChanged(since_, [&](const auto& row) { Update(row, true); });
    UpdateAttached(snapshot_.entered_bodies);
    UpdateAttached(snapshot_.left_bodies);
    UpdateAttached(snapshot_.changes.removed_bodies);
  }

  // For ids that no earlier interest explains, such as those that a resuming reader lists.
  void UpdateAll(bool resend_moving) {
    DropRemoved();
    DropUnknown(replica_.bodies(), known_.bodies, snapshot_.changes.removed_bodies);
    DropUnknown(replica_.constraints(), known_.constraints, snapshot_.left_constraints);
    for (const BodyRow& body : replica_.bodies().rows()) {
      Update(body, copier_.HasChanged(body) ||
                       (resend_moving && body.state.activity == Activity::kAwake));
    }
    for (const auto& row : replica_.constraints().rows()) Update(row, copier_.HasChanged(row));
  }

 private:
  void Update(const BodyRow& body, bool resend) {
    const BodyId id = body.state.id;
    const bool known = known_.bodies.contains(id);
    if (!interest_.Covers(body.bounds(), known)) {
      if (known) snapshot_.left_bodies.push_back(id);
      if (known) known_.bodies.erase(id);
      return;
    }
    if (!known) snapshot_.entered_bodies.push_back(id);
    if (!known) known_.bodies.insert(id);
    if (!known || resend) copier_.Add(body, !known);
  }

  void Update(const ConstraintRow& row, bool resend) {
    const ConstraintId id = row.state.id;
    if (!known_.bodies.contains(row.body_a) && !known_.bodies.contains(row.body_b)) {
      if (known_.constraints.erase(id) > 0) snapshot_.left_constraints.push_back(id);
    } else if (known_.constraints.contains(id) ? resend : row.reports) {
      known_.constraints.insert(id);
      snapshot_.changes.constraints.push_back(row.state);
    }
  }

  void UpdateAttached(const std::vector<BodyId>& bodies) {
    for (const BodyId id : bodies) {
      replica_.ForEachConstraintOf(id, [&](const ConstraintRow& row) { Update(row, false); });
    }
  }

  void DropRemoved() {
    copier_.ForEachRemoved(replica_.bodies(), [&](BodyId id) {
      if (known_.bodies.erase(id) > 0) snapshot_.changes.removed_bodies.push_back(id);
    });
    copier_.ForEachRemoved(replica_.constraints(), [&](ConstraintId id) {
      if (known_.constraints.erase(id) > 0) snapshot_.changes.removed_constraints.push_back(id);
    });
  }

  static void DropUnknown(const auto& table, absl::flat_hash_set<uint32_t>& known,
                          std::vector<uint32_t>& dropped) {
    absl::erase_if(known, [&](uint32_t id) {
      const bool unknown = table.Find(id) == nullptr;
      if (unknown) dropped.push_back(id);
      return unknown;
    });
  }

  Replica& replica_;
  const uint64_t since_;
  const ResolvedInterest& interest_;
  KnownIds& known_;
  Snapshot& snapshot_;
  RowCopier copier_;
};

template <typename Record>
absl::flat_hash_set<uint32_t> IdsAt(Table<Record>& table, uint64_t revision) {
  absl::flat_hash_set<uint32_t> ids;
  for (const auto& row : table.rows()) {
    if (row.created <= revision) ids.insert(row.state.id);
  }
  table.ForEachTombstone(revision, [&](const auto& tombstone) {
    if (tombstone.created <= revision) ids.insert(tombstone.id);
  });
  return ids;
}

void AddEvents(simulation::Report events_only, simulation::Report& changes) {
  changes.events = std::move(events_only.events);
  changes.dropped_batches = std::move(events_only.dropped_batches);
  changes.correction = std::move(events_only.correction);
  changes.lost_events = events_only.lost_events;
}

}  // namespace

View::View(const Request& first, const Replica& replica)
    : options_(first.options), request_number_(first.number) {
  if (!first.resume) return;
  const v1::Resume& resume = *first.resume;
  cursor_ = replica.FindCursor(resume.version());
  history_gone_ = !cursor_;
  resend_moving_ = true;
  if (cursor_ && resume.filtered()) {
    known_ = KnownIds{{resume.bodies().begin(), resume.bodies().end()},
                      {resume.constraints().begin(), resume.constraints().end()}};
  }
}

void View::Change(const Request& later) {
  if (later.options->precision != options_->precision) resend_moving_ = true;
  options_ = later.options;
  request_number_ = later.number;
}

Snapshot View::Advance(Replica& replica) {
  Snapshot snapshot{.version = replica.version(),
                    .tick_rate = replica.tick_rate(),
                    .full = !cursor_ || !replica.Reaches(*cursor_),
                    .precision = options_->precision,
                    .history_gone = std::exchange(history_gone_, false),
                    .request_number = std::exchange(request_number_, 0)};
  RowCopier(replica, cursor_.value_or(Cursor{}).revision, snapshot)
      .AddAll(replica.groups(), snapshot.changes.groups, snapshot.changes.removed_groups);
  if (options_->interest || known_) {
    ChooseByInterest(replica, snapshot);
  } else {
    ChooseAll(replica, snapshot);
  }
  cursor_ = replica.latest();
  resend_moving_ = false;
  return snapshot;
}

bool View::Matches(const View& other) const {
  return !has_request() && !other.has_request() && cursor_ == other.cursor_ &&
         *options_ == *other.options_ && known_ == other.known_;
}

void View::ChooseAll(Replica& replica, Snapshot& snapshot) {
  const uint64_t since = cursor_.value_or(Cursor{}).revision;
  simulation::Report& changes = snapshot.changes;
  RowCopier copier(replica, since, snapshot);
  if (snapshot.full || resend_moving_) {
    for (const BodyRow& body : replica.bodies().rows()) {
      if (snapshot.full || copier.HasChanged(body) || body.state.activity == Activity::kAwake) {
        copier.Add(body, snapshot.full);
      }
    }
  } else {
    replica.bodies().ForEachChanged(since, [&](const BodyRow& body) { copier.Add(body, false); });
  }
  if (!snapshot.full) {
    copier.ForEachRemoved(replica.bodies(),
                          [&](BodyId id) { changes.removed_bodies.push_back(id); });
  }
  copier.AddAll(replica.constraints(), changes.constraints, changes.removed_constraints);
  Sort(snapshot);
  if (!cursor_) return;
  AddEvents(
      replica.event_log().Since(cursor_->event_offset, [](const EventLocation&) { return true; }),
      changes);
}

void View::ChooseByInterest(Replica& replica, Snapshot& snapshot) {
  const uint64_t since = cursor_.value_or(Cursor{}).revision;
  const bool knew_all = !known_;
  if (snapshot.full) {
    known_.emplace();
  } else if (knew_all) {
    known_ = KnownIds{IdsAt(replica.bodies(), since), IdsAt(replica.constraints(), since)};
  }
  ResolvedInterest interest(options_, replica);
  InterestFilter filter(replica, since, interest, *known_, snapshot);
  if (snapshot.full) {
    filter.UpdateCovered();
  } else if (interest_ && !resend_moving_) {
    filter.UpdateChanged(*interest_);
  } else {
    filter.UpdateAll(resend_moving_);
  }
  Sort(snapshot);

  const auto is_or_was_known = [&](BodyId id) {
    return known_->bodies.contains(id) || std::ranges::binary_search(snapshot.left_bodies, id) ||
           std::ranges::binary_search(snapshot.changes.removed_bodies, id);
  };
  // A body may also have come and gone between two snapshots.
  const auto concerns = [&](const BodyBounds& body) {
    return body.id != 0 && (is_or_was_known(body.id) || interest.Covers(body, /*known=*/true) ||
                            (interest_ && interest_->Covers(body, /*known=*/true)));
  };
  const auto wanted = [&](const EventLocation& bodies) {
    return knew_all || (bodies[0].id == 0 && bodies[1].id == 0) ||
           std::ranges::any_of(bodies, concerns);
  };
  if (cursor_)
    AddEvents(replica.event_log().Since(cursor_->event_offset, wanted), snapshot.changes);
  if (auto& correction = snapshot.changes.correction) {
    std::erase_if(correction->bodies, [&](BodyId id) { return !is_or_was_known(id); });
  }
  interest_ = std::move(interest);
  if (options_->interest) return;
  known_.reset();
  interest_.reset();
}

}  // namespace taut::watch
