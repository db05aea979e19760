#ifndef TAUT_SERVER_SIMULATION_COMMANDS_GROUP_EDITS_H_
#define TAUT_SERVER_SIMULATION_COMMANDS_GROUP_EDITS_H_

#include <set>
#include <vector>

#include "server/simulation/commands/commands.h"
#include "taut/world.h"

namespace taut::simulation {

// The groups that commands have touched. The solver reports a group only when a tick solves it, but
// a reader's copy must also follow one that sleeps or is deleted.
class GroupEdits {
 public:
  // The same as RunCommand, and notes what it did to groups.
  absl::Status Run(const v1::Command& command, const CommandContext& context, IdList& created);
  void Add(GroupEdits later);
  bool empty() const { return edited_.empty() && deleted_.empty(); }

  // Adds the edited groups with `report` to `changes`, and starts afresh. Returns the ids of the
  // deleted groups in order, less any that `changes` has a state for.
  std::vector<GroupId> Report(const World& world, Changes& changes);

 private:
  std::set<GroupId> edited_;
  std::set<GroupId> deleted_;
};

}  // namespace taut::simulation

#endif  // TAUT_SERVER_SIMULATION_COMMANDS_GROUP_EDITS_H_
