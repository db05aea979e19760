#ifndef TAUT_SERVER_SIMULATION_STATE_MACHINE_SIMULATION_H_
#define TAUT_SERVER_SIMULATION_STATE_MACHINE_SIMULATION_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/simulation/admission/admission.h"
#include "server/simulation/admission/work_guard.h"
#include "server/simulation/changes/report.h"
#include "server/simulation/commands/commands.h"
#include "server/simulation/rollback/timeline.h"
#include "server/simulation/state_machine/save_contents.h"
#include "server/simulation/state_machine/sent_poses.h"
#include "taut/simd.h"
#include "taut/v1/batch.pb.h"
#include "taut/v1/history.pb.h"
#include "taut/v1/scene.pb.h"
#include "taut/v1/world.pb.h"
#include "taut/world.h"

namespace taut::simulation {

// A world driven by the API's messages, with no clock, thread or socket of its own. A game client
// that gives one the same batches and ticks as the server gets the server's bits.
//
// One thread at a time may use it.
class Simulation {
 public:
  static constexpr uint32_t kMaxHistoryTicks = 1024;

  // For a server, which must limit the worlds that it is sent.
  struct AdmissionOptions {
    std::optional<Admission> admission;  // the world must be within it, and keeps it
    Interrupt interrupt;
  };

  // Errors name the field within `scene`, or "history_ticks". `epoch` is only passed on.
  static absl::StatusOr<Simulation> Create(const v1::Scene& scene, uint64_t epoch = 0,
                                           std::optional<SimdLevel> simd = std::nullopt,
                                           Uploads uploads = {}, uint32_t history_ticks = 0,
                                           const AdmissionOptions& options = {});
  // Checks `contents.inputs`. A history is simulated again, and must end in `contents.present`.
  static absl::StatusOr<Simulation> Open(const SaveContents& contents, uint64_t epoch = 0,
                                         std::optional<SimdLevel> simd = std::nullopt,
                                         const AdmissionOptions& options = {});
  Simulation(Simulation&&) noexcept;
  Simulation& operator=(Simulation&&) noexcept;
  ~Simulation();

  // Applies these limits to later changes, whatever the world holds now. Replay must not be called
  // afterwards.
  void SetAdmission(Admission admission);
  // For Admission::ended, if it has an admission.
  void SetEnded(Interrupt ended);
  // Step, unless `guard` stops it: the world is then as it was, and `report` means nothing.
  absl::Status TryStep(Report& report, WorkGuard& guard);
  const std::optional<Admission>& admission() const;
  // Whether the next tick is within its limits. Step does not ask. Errors name no field.
  absl::Status CheckTick();

  // Applies all of the batch or none, or takes a stamped one for its tick. An error names the field
  // under "batches[index]".
  v1::BatchResult Apply(const v1::Batch& batch, int index, RequestScope& request);
  // The same for a request of one batch.
  v1::BatchResult Apply(const v1::Batch& batch, int index = 0, Uploads uploads = {});
  // As a batch of that one command. Errors name the field within `update`.
  absl::Status UpdateSettings(const v1::UpdateSettings& update);
  // Errors name "history_ticks".
  static absl::Status CheckHistoryTicks(uint32_t ticks);
  absl::Status SetHistory(uint32_t ticks);
  // Errors name the field within `rewind`.
  absl::Status Rewind(const v1::Rewind& rewind, uint64_t epoch = 0);

  // Late batches wait, so that they share one correction: every call that is not const makes it
  // first, except Apply of another stamped batch.
  //
  // Both overwrite `report` with all that neither has reported yet.
  void Step(Report& report);
  void Flush(Report& report);

  DeferredSave Capture(bool with_history);

  // While it keeps a journal, every change adds an entry, which TakeJournal removes.
  void KeepJournal(bool keep);
  std::vector<JournalEntry> TakeJournal();
  // Makes the entry's change, reports it (a late batch's with its correction), and is at the
  // entry's revision whatever happens. DATA_LOSS if the change is made but leaves another tick or
  // hash.
  absl::Status Replay(const JournalEntry& entry, Report& report);

  // Without a clock, GroupState::seconds is 0. Nothing else depends on it.
  void SetClock(World::Clock seconds_now);

  v1::Version version() const;
  const World& world() const;
  const Prefabs& prefabs() const;
  uint32_t history_ticks() const;
  uint64_t oldest_tick() const;
  // An estimate: its state, as much again of scratch space and of undo log, and a history whose
  // checkpoints share nothing. Without shapes.
  size_t memory_bytes() const;
  // Rises whenever a batch runs or the past is restored, so that readers know when definitions may
  // have changed.
  uint64_t edits() const;
  // From oldest_tick() to now, as of the latest Step or Flush. Null without a history.
  const PoseHistory* poses() const;
  const SentPoses* sent_poses() const;  // likewise
  // For reading its checkpoints and inputs. It makes any correction that is due.
  Timeline& timeline();
  std::vector<v1::Source> sources() const;  // in order of name

 private:
  struct Impl;
  explicit Simulation(std::unique_ptr<Impl> impl);
  absl::Status Admit(const AdmissionOptions& options);

  std::unique_ptr<Impl> impl_;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_STATE_MACHINE_SIMULATION_H_
