#include "server/simulation/commands/undo_log.h"

#include <algorithm>

#include "taut/assert.h"

namespace taut::simulation {
namespace {

// A small world's checkpoint costs more than its bytes say.
constexpr size_t kLeastFullWork = 1 << 17;
constexpr size_t kMaxLogEntries = 256;
constexpr size_t kMaxLogBytes = 4 << 20;
constexpr size_t kWorkOfAnEdit = 32;

// The checkpoint would keep the shapes that these free.
bool MayFreeShapes(const v1::Command& command) {
  return command.has_delete_shape() || command.has_delete_prefab();
}

}  // namespace

Differences Patch::Apply(World& world, Prefabs& world_prefabs) const {
  world_prefabs = prefabs;
  return Replace(world, selection, fragment).value();  // it comes from a sound world
}

bool MayTouchEveryBody(const v1::Command& command) {
  return command.has_update_shape() || command.has_update_settings() || command.has_clear() ||
         command.has_optimize_mass() || command.has_optimize_inertia();
}

bool UndoLog::AddBatch(const v1::Batch& batch, const Uploads& uploads, size_t prefab_work) {
  const auto is_dear = [](const v1::Command& command) {
    return MayTouchEveryBody(command) || MayFreeShapes(command) || command.has_project_group();
  };
  if (entries_.size() >= 2 * kMaxLogEntries || std::ranges::any_of(batch.commands(), is_dear))
    return false;
  const size_t size = batch.ByteSizeLong();
  if (bytes_ + size > kMaxLogBytes) return false;
  std::string bytes(size, '\0');
  batch.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(bytes.data()));
  bytes_ += bytes.size();
  work_ += bytes.size() + kWorkOfAnEdit * prefab_work;
  entries_.emplace_back(EncodedBatch{std::move(bytes), uploads});
  return true;
}

bool UndoLog::AddPatch(PatchPtr patch) {
  constexpr size_t kBytesPerBody = 2048;
  const size_t bodies = patch->selection.bodies.size();
  if (entries_.size() >= 2 * kMaxLogEntries || bytes_ + kBytesPerBody * bodies > kMaxLogBytes)
    return false;
  bytes_ += kBytesPerBody * bodies;
  work_ += kWorkOfAnEdit * bodies;
  entries_.emplace_back(std::move(patch));
  return true;
}

void UndoLog::AddTick(size_t work) {
  entries_.emplace_back(Event::kTick);
  work_ += work;
}

void UndoLog::AddFlush() {
  if (entries_.empty() || !std::holds_alternative<Event>(entries_.back()))
    entries_.emplace_back(Event::kFlush);
}

bool UndoLog::IsFull() const {
  return entries_.size() >= kMaxLogEntries || work_ >= std::max(kLeastFullWork, state_bytes_);
}

void UndoLog::Replay(size_t count, World& world, Prefabs& prefabs) {
  TAUT_ASSERT(count <= entries_.size());
  entries_.resize(count);
  world.Restore(*checkpoint_.world);
  prefabs = checkpoint_.prefabs;
  Changes reported;
  for (const auto& entry : entries_) {
    if (const auto* event = std::get_if<Event>(&entry)) {
      *event == Event::kTick ? world.Step() : world.Flush(reported);
    } else if (const auto* ids = std::get_if<NextIds>(&entry)) {
      world.SkipIds(*ids);
    } else if (const auto* patch = std::get_if<PatchPtr>(&entry)) {
      (*patch)->Apply(world, prefabs);
    } else {
      const auto& [bytes, uploads] = std::get<EncodedBatch>(entry);
      v1::Batch batch;
      bool applied = batch.ParseFromString(bytes);
      RequestScope request{uploads};
      IdList created;
      for (const v1::Command& command : batch.commands())
        applied &= RunCommand(command, {world, prefabs, request}, created).ok();
      prefabs.EndTransaction(/*commit=*/true);
      TAUT_ASSERT(applied);
    }
  }
}

}  // namespace taut::simulation
