#include "server/streams/view.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace taut::streams {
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
  SortStates(changes.constraints);
  SortStates(changes.groups);
  for (auto* ids : {&changes.removed_bodies, &changes.removed_constraints, &changes.removed_groups,
                    &snapshot.entered_bodies, &snapshot.left_bodies, &snapshot.left_constraints}) {
    SortIds(*ids);
  }
}

// Copies rows of the replica into a snapshot, for a reader at the revision `since`.
class Copier {
 public:
  Copier(Replica& replica, uint64_t since, Snapshot& snapshot)
      : replica_(replica), since_(since), snapshot_(snapshot) {
    if (snapshot.full || snapshot.precision == 0) return;
    replica.bodies().ForEachRemoval(since, [&](const auto& removal) {
      if (replica.bodies().Find(removal.id) != nullptr) reborn_.insert(removal.id);
    });
  }

  bool HasChanged(const auto& row) const { return row.changed > since_; }

  void Add(const BodyRow& body, bool is_new) {
    const bool character_changed =
        body.character_changed > since_ || reborn_.contains(body.state.id);
    // An exact state with no character's beside it is what tells that a body has ceased to be one.
    const bool rounded = snapshot_.precision > 0 && body.state.activity == Activity::kAwake &&
                         (is_new || body.is_character || !character_changed);
    (rounded ? snapshot_.moving_bodies : snapshot_.changes.bodies).push_back(body.state);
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
    table.ForEachRemoval(since_, [&](const auto& removal) {
      if (table.Find(removal.id) == nullptr) visit(removal.id);
    });
  }

 private:
  Replica& replica_;
  const uint64_t since_;
  Snapshot& snapshot_;
  absl::flat_hash_set<BodyId> reborn_;  // each may have been a character before
};

// Brings what a reader holds into line with a coverage. A row may be reviewed more than once.
class Chooser {
 public:
  Chooser(Replica& replica, uint64_t since, const Coverage& coverage, Holdings& held,
          Snapshot& snapshot)
      : replica_(replica),
        since_(since),
        coverage_(coverage),
        held_(held),
        snapshot_(snapshot),
        copier_(replica, since, snapshot) {}

  // For a reader that holds nothing.
  void ReviewCovered() {
    coverage_.ForEachInDoubt({}, replica_, [&](const BodyRow& body) { Review(body, false); });
    ReviewAttached(snapshot_.entered_bodies);
  }

  void ReviewChanges(const Coverage& earlier) {
    DropRemoved();
    replica_.bodies().ForEachChanged(since_, [&](const BodyRow& body) { Review(body, true); });
    coverage_.ForEachInDoubt(earlier, replica_, [&](const BodyRow& body) { Review(body, false); });
    replica_.constraints().ForEachChanged(since_, [&](const auto& row) { Review(row, true); });
    ReviewAttached(snapshot_.entered_bodies);
    ReviewAttached(snapshot_.left_bodies);
    ReviewAttached(snapshot_.changes.removed_bodies);
  }

  // For holdings of which nothing is known, such as those that a reader claims.
  void ReviewAll(bool resend_moving) {
    DropRemoved();
    DropUnknown(replica_.bodies(), held_.bodies, snapshot_.changes.removed_bodies);
    DropUnknown(replica_.constraints(), held_.constraints, snapshot_.left_constraints);
    for (const BodyRow& body : replica_.bodies().rows()) {
      Review(body, copier_.HasChanged(body) ||
                       (resend_moving && body.state.activity == Activity::kAwake));
    }
    for (const auto& row : replica_.constraints().rows()) Review(row, copier_.HasChanged(row));
  }

 private:
  void Review(const BodyRow& body, bool resend) {
    const BodyId id = body.state.id;
    const bool held = held_.bodies.contains(id);
    if (!coverage_.Covers(body.footprint(), held)) {
      if (held) snapshot_.left_bodies.push_back(id);
      if (held) held_.bodies.erase(id);
      return;
    }
    if (!held) snapshot_.entered_bodies.push_back(id);
    if (!held) held_.bodies.insert(id);
    if (!held || resend) copier_.Add(body, !held);
  }

  void Review(const ConstraintRow& row, bool resend) {
    const ConstraintId id = row.state.id;
    if (!held_.bodies.contains(row.body_a) && !held_.bodies.contains(row.body_b)) {
      if (held_.constraints.erase(id) > 0) snapshot_.left_constraints.push_back(id);
    } else if (held_.constraints.contains(id) ? resend : row.reports) {
      held_.constraints.insert(id);
      snapshot_.changes.constraints.push_back(row.state);
    }
  }

  void ReviewAttached(const std::vector<BodyId>& bodies) {
    for (const BodyId id : bodies) {
      replica_.ForEachConstraintOf(id, [&](const ConstraintRow& row) { Review(row, false); });
    }
  }

  void DropRemoved() {
    copier_.ForEachRemoved(replica_.bodies(), [&](BodyId id) {
      if (held_.bodies.erase(id) > 0) snapshot_.changes.removed_bodies.push_back(id);
    });
    copier_.ForEachRemoved(replica_.constraints(), [&](ConstraintId id) {
      if (held_.constraints.erase(id) > 0) snapshot_.changes.removed_constraints.push_back(id);
    });
  }

  static void DropUnknown(const auto& table, absl::flat_hash_set<uint32_t>& held,
                          std::vector<uint32_t>& dropped) {
    absl::erase_if(held, [&](uint32_t id) {
      const bool unknown = table.Find(id) == nullptr;
      if (unknown) dropped.push_back(id);
      return unknown;
    });
  }

  Replica& replica_;
  const uint64_t since_;
  const Coverage& coverage_;
  Holdings& held_;
  Snapshot& snapshot_;
  Copier copier_;
};

template <typename Record>
absl::flat_hash_set<uint32_t> IdsAt(Table<Record>& table, uint64_t revision) {
  absl::flat_hash_set<uint32_t> ids;
  for (const auto& row : table.rows()) {
    if (row.created <= revision) ids.insert(row.state.id);
  }
  table.ForEachRemoval(revision, [&](const auto& removal) {
    if (removal.created <= revision) ids.insert(removal.id);
  });
  return ids;
}

void AddNews(simulation::Report news, simulation::Report& changes) {
  changes.events = std::move(news.events);
  changes.dropped_batches = std::move(news.dropped_batches);
  changes.correction = std::move(news.correction);
  changes.lost_events = news.lost_events;
}

}  // namespace

View::View(const Request& first, const Replica& replica)
    : wish_(first.wish), request_number_(first.number) {
  if (!first.resume) return;
  const v1::Resume& resume = *first.resume;
  moment_ = replica.Recall(resume.version());
  history_gone_ = !moment_;
  resend_moving_ = true;
  if (moment_ && resume.filtered()) {
    held_ = Holdings{{resume.bodies().begin(), resume.bodies().end()},
                     {resume.constraints().begin(), resume.constraints().end()}};
  }
}

void View::Change(const Request& later) {
  if (later.wish->precision != wish_->precision) resend_moving_ = true;
  wish_ = later.wish;
  request_number_ = later.number;
}

Snapshot View::Advance(Replica& replica) {
  Snapshot snapshot{.version = replica.version(),
                    .tick_rate = replica.tick_rate(),
                    .full = !moment_ || !replica.Reaches(*moment_),
                    .precision = wish_->precision,
                    .history_gone = std::exchange(history_gone_, false),
                    .request_number = std::exchange(request_number_, 0)};
  Copier(replica, moment_.value_or(Moment{}).revision, snapshot)
      .AddAll(replica.groups(), snapshot.changes.groups, snapshot.changes.removed_groups);
  if (wish_->interest || held_) {
    ChooseByInterest(replica, snapshot);
  } else {
    ChooseAll(replica, snapshot);
  }
  moment_ = replica.latest();
  resend_moving_ = false;
  return snapshot;
}

bool View::Matches(const View& other) const {
  return !has_request() && !other.has_request() && moment_ == other.moment_ &&
         *wish_ == *other.wish_ && held_ == other.held_;
}

void View::ChooseAll(Replica& replica, Snapshot& snapshot) {
  const uint64_t since = moment_.value_or(Moment{}).revision;
  simulation::Report& changes = snapshot.changes;
  Copier copier(replica, since, snapshot);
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
  if (!moment_) return;
  AddNews(replica.news().Since(moment_->news, [](const Whereabouts&) { return true; }), changes);
}

void View::ChooseByInterest(Replica& replica, Snapshot& snapshot) {
  const uint64_t since = moment_.value_or(Moment{}).revision;
  const bool held_all = !held_;
  if (snapshot.full) {
    held_.emplace();
  } else if (held_all) {
    held_ = Holdings{IdsAt(replica.bodies(), since), IdsAt(replica.constraints(), since)};
  }
  Coverage coverage(wish_, replica);
  Chooser chooser(replica, since, coverage, *held_, snapshot);
  if (snapshot.full) {
    chooser.ReviewCovered();
  } else if (coverage_ && !resend_moving_) {
    chooser.ReviewChanges(*coverage_);
  } else {
    chooser.ReviewAll(resend_moving_);
  }
  Sort(snapshot);

  const auto is_or_was_held = [&](BodyId id) {
    return held_->bodies.contains(id) || std::ranges::binary_search(snapshot.left_bodies, id) ||
           std::ranges::binary_search(snapshot.changes.removed_bodies, id);
  };
  // A body may also have come and gone between two snapshots.
  const auto concerns = [&](const Footprint& body) {
    return body.id != 0 && (is_or_was_held(body.id) || coverage.Covers(body, /*held=*/true) ||
                            (coverage_ && coverage_->Covers(body, /*held=*/true)));
  };
  const auto wanted = [&](const Whereabouts& bodies) {
    return held_all || (bodies[0].id == 0 && bodies[1].id == 0) ||
           std::ranges::any_of(bodies, concerns);
  };
  if (moment_) AddNews(replica.news().Since(moment_->news, wanted), snapshot.changes);
  if (auto& correction = snapshot.changes.correction) {
    std::erase_if(correction->bodies, [&](BodyId id) { return !is_or_was_held(id); });
  }
  coverage_ = std::move(coverage);
  if (wish_->interest) return;
  held_.reset();
  coverage_.reset();
}

}  // namespace taut::streams
