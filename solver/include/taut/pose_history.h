#ifndef TAUT_POSE_HISTORY_H_
#define TAUT_POSE_HISTORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "taut/query.h"
#include "taut/step.h"
#include "taut/world.h"

namespace taut {

// Where a world's bodies were after each recent tick, and what they were, so that a query can ask
// about the past without simulating it again. Its cost follows what changes.
//
// One thread at a time may use it.
class PoseHistory {
 public:
  // The world as it is now stands for how its latest tick left it. Its edits must be flushed.
  explicit PoseHistory(const World& world);
  PoseHistory(PoseHistory&&) noexcept;
  PoseHistory& operator=(PoseHistory&&) noexcept;
  ~PoseHistory();

  // Call it with the result of every Step and Flush. Edits belong to the tick that follows them.
  void Note(const World& world, const Changes& changes);
  void ForgetBefore(uint64_t tick);
  // Forgets all since `tick` ended. The next Note is of a world that has gone on from there.
  void Rewind(uint64_t tick);

  // As World::Ask, of the world as `tick` left it, with bodies `fraction` of the way to their next
  // poses. The tick is one that it holds, and 0 <= fraction < 1, or 0 at the latest tick.
  void Ask(const World& world, uint64_t tick, float fraction, std::span<const Query> queries,
           Answers& answers) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace taut

#endif  // TAUT_POSE_HISTORY_H_
