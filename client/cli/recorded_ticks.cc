#include "client/cli/recorded_ticks.h"

#include "client/cli/support.h"
#include "client/cli/trace.h"

namespace taut::cli {

absl::Status RecordedTicks::Open() {
  TAUT_ASSIGN_OR_RETURN(needs_settling, NeedsSettling());
  const absl::StatusOr<bool> settled = needs_settling ? Settle() : false;
  TAUT_RETURN_IF_ERROR(settled.status());
  player_.emplace(
      reader_, reader_.segment().begin,
      recording::Listeners{.entry = [this](const Change& change) { NoteInputs(change); }});
  TAUT_RETURN_IF_ERROR(player_->Next().status());
  recording::Playback& first = player_->playback();
  if (*settled) settled_ = std::move(first.simulation);
  first.simulation.reset();
  version_ = first.frame.version;
  return absl::OkStatus();
}

absl::StatusOr<bool> RecordedTicks::NeedsSettling() {
  bool found = false;
  recording::Player player(reader_, reader_.segment().begin, {.entry = [&](const Change& change) {
                             found |= change.entry.corrected() || change.entry.has_rewind();
                           }});
  for (bool more = true; more && !found;) {
    TAUT_ASSIGN_OR_RETURN(moved, player.Next());
    more = moved;
    player.playback().simulation.reset();
  }
  return found;
}

// False if this program does not get the recorded results.
absl::StatusOr<bool> RecordedTicks::Settle() {
  const auto sort = [this](const Change& change) {
    const store::v1::Entry& entry = change.entry;
    if (entry.has_rewind()) {
      // All that followed the tick which it goes back to.
      while (!changes_.empty() && changes_.back().entry.tick() >=
                                      entry.tick() + (changes_.back().entry.ticked() ? 1 : 0))
        changes_.pop_back();
      if (!entry.rewind().keep_stamped())
        stamped_.erase(stamped_.lower_bound(entry.tick()), stamped_.end());
    }
    const v1::Batch batch = ParseBatch(entry.batch());
    if (batch.has_tick()) stamped_.emplace(batch.tick(), Change{entry, change.uploads});
    changes_.push_back(change);
    if (batch.has_tick()) changes_.back().entry.clear_batch();  // its refusals stay
  };
  const absl::StatusOr<recording::Playback> played = Play(reader_, {.entry = sort});
  TAUT_RETURN_IF_ERROR(played.status());
  return played->simulation && !played->mismatch;
}

absl::StatusOr<bool> RecordedTicks::Next() {
  inputs_.clear();
  if (settled_) return NextSettled();
  const uint64_t tick = version_.tick();
  while (player_->playback().frame.version.tick() <= tick) {
    TAUT_ASSIGN_OR_RETURN(moved, player_->Next());
    if (!moved) return false;
  }
  version_ = player_->playback().frame.version;
  return true;
}

bool RecordedTicks::NextSettled() {
  simulation::Simulation& simulation = *settled_;
  while (simulation.world().tick() <= version_.tick()) {
    if (changes_.empty()) return false;
    const Change change = std::move(changes_.front());
    changes_.pop_front();
    if (change.entry.has_rewind() && change.entry.tick() < simulation.world().tick())
      simulation.Rewind(change.entry.rewind()).IgnoreError();  // to before the first frame
    if (!change.entry.ticked()) {
      Apply(change);
      continue;
    }
    while (!stamped_.empty() && stamped_.begin()->first <= simulation.world().tick())
      Apply(stamped_.extract(stamped_.begin()).mapped());
    NoteInputs(change);
    simulation::Report report;
    simulation.Step(report);
  }
  version_ = simulation.version();
  return true;
}

void RecordedTicks::Apply(const Change& change) {
  NoteInputs(change);
  v1::Batch batch = ParseBatch(change.entry.batch());
  batch.clear_expected_revision();
  batch.clear_request_id();
  settled_->Apply(batch, 0, change.uploads);
}

void RecordedTicks::NoteInputs(const Change& change) {
  for (const store::v1::RefusedBatch& refused : change.refused)
    inputs_.push_back(DescribeRefusal(refused));
  const v1::Batch batch = ParseBatch(change.entry.batch());
  std::vector<std::string> commands = DescribeCommands(batch);
  if (batch.has_tick()) {
    waiting_[{batch.tick(), batch.source(), batch.sequence()}] = std::move(commands);
    return;
  }
  inputs_.insert(inputs_.end(), commands.begin(), commands.end());
  while (change.entry.ticked() && !waiting_.empty() &&
         std::get<0>(waiting_.begin()->first) < change.entry.tick()) {
    commands = std::move(waiting_.extract(waiting_.begin()).mapped());
    inputs_.insert(inputs_.end(), commands.begin(), commands.end());
  }
}

std::vector<BodyState> RecordedTicks::Bodies() {
  if (settled_) return settled_->world().BodyStates();
  std::vector<BodyState> states;
  for (const auto& [id, body] : player_->playback().frame.bodies) states.push_back(body.state);
  return states;
}

std::string RecordedTicks::NameOf(BodyId id) {
  if (settled_) return settled_->world().GetBody(id).value_or(BodyInfo{}).properties.name;
  const auto& bodies = player_->playback().frame.bodies;
  return bodies.contains(id) ? bodies.at(id).definition.name() : "";
}

}  // namespace taut::cli
