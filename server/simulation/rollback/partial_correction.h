#ifndef TAUT_SERVER_SIMULATION_ROLLBACK_PARTIAL_CORRECTION_H_
#define TAUT_SERVER_SIMULATION_ROLLBACK_PARTIAL_CORRECTION_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "server/simulation/admission/admission.h"
#include "server/simulation/commands/world_state.h"
#include "server/simulation/rollback/fracture_seeds.h"
#include "server/simulation/rollback/history.h"
#include "server/simulation/rollback/input_buffer.h"
#include "taut/embed/reach.h"

namespace taut::simulation {

// Simulates again only what some late batches can reach, with the bits that the whole world would
// give. It changes nothing but `scratch`.
//
// It starts from what the batches name, and takes in all that this met the first time. It runs that
// alone from the checkpoint, with the commands that name it. If the new paths meet something more,
// it takes that in too and runs again.
class PartialCorrection {
 public:
  struct Context {
    History& history;
    const InputBuffer& inputs;
    const LateBatches& late;
    WorldState& scratch;
    const std::optional<Admission>& admission;
    Admission::PresentCounts present;
  };

  // `from` is the tick of the earliest late batch. `end` is the present, or else a checkpoint, and
  // then it stops before that tick's batches. If `thrifty`, it gives up once the whole world would
  // be cheaper.
  PartialCorrection(const Context& context, uint64_t from, uint64_t end, bool thrifty);

  // False if the whole world must run.
  bool Run();

  uint64_t end() const { return end_; }

  // After a Run that failed: the latest end that is worth trying. It is the tick of the batch that
  // reaches too much, if that is known.
  uint64_t obstacle() const { return obstacle_; }

  // After a Run that succeeded.
  const Admission::PresentCounts& present() const { return present_; }
  History::Amendment TakeAmendment() { return std::move(amendment_); }
  const PatchPtr& patch_of_present() const { return patch_of_present_; }
  const ReachedSet& reached() const { return *reached_; }

 private:
  // A batch, and those of its commands that are to run.
  struct Plan {
    bool is_whole() const { return count == chosen.size(); }

    BatchPtr batch;
    std::vector<bool> chosen;
    size_t count = 0;
  };
  enum class Outcome : uint8_t { kRan, kRunAgain, kGaveUp };

  bool ends_at_present() const { return end_ == context_.present.now; }
  bool GiveUpAt(uint64_t tick);
  bool ListBatches();
  bool IsLocal(const BufferedBatch& batch, size_t& objects, size_t& groups) const;
  bool Seed();
  void SeedFrom(Plan& plan, bool tick_has_blast);
  void SeedAssignedIds();
  void SeedLostBodies();
  bool IsAlwaysRun(const Footprint& footprint, const Footprint::Command& command) const;
  void AddObjectsOf(const Footprint& footprint, const Footprint::Command& command);
  void AddMembers(uint32_t instance, const CompiledPrefab* prefab);
  void Choose(Plan& plan, size_t command);
  void ChooseAll(Plan& plan);
  bool ChooseCommands();
  Outcome Attempt();
  Outcome RunBatches(size_t& next, History::TickRecord& record);
  std::optional<absl::Status> RunBatch(const Plan& plan, RequestScope& request);
  PatchPtr PatchOf(const Selection& selection) const;

  Context context_;
  const uint64_t from_, start_, end_;  // `start_` is the checkpoint's
  const bool thrifty_;
  uint64_t obstacle_;
  std::vector<const TickActivity*> activities_;
  std::shared_ptr<const StoppedBodies> stopped_;
  std::optional<ReachedSet> reached_;
  FractureSeeds fractures_;
  std::vector<BatchPtr> replaced_;  // by late batches
  std::vector<Plan> plans_;         // in the order that they run

  // Of the latest attempt.
  std::optional<Admission> admission_;
  Admission::PresentCounts present_;
  std::vector<TickActivity> new_activities_;
  std::vector<size_t> failed_;  // plans that ran in part
  History::Amendment amendment_;
  PatchPtr patch_of_present_;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_ROLLBACK_PARTIAL_CORRECTION_H_
