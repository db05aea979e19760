// Finds what late input can change, so that only that is simulated again. Two bodies can affect
// each other only if their reaches overlap, or a constraint, an ignored pair or a group links them.
#ifndef TAUT_EMBED_REACH_H_
#define TAUT_EMBED_REACH_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "taut/embed/aabb.h"
#include "taut/embed/fragment.h"
#include "taut/fields.h"
#include "taut/world.h"

namespace taut {

struct StoppedBodies;

// A box that holds all that a body could have touched or looked at in a tick.
struct Reach {
  BodyId id = 0;
  Aabb box;
  float rays = 0;      // how far past the box a character looks, but only at fixed bodies
  bool fixed = false;  // such rays may find it
};

// Which bodies were active from the end of one tick to the end of the next, and where.
struct TickActivity {
  // Call these with the result of every Flush and of the Step.
  void NoteEdits(const Changes& changes);
  void NoteTick(const World& world, const Changes& changes);
  // Takes `again` in the place of what it says of `bodies`, which ascend.
  void Replace(std::span<const BodyId> bodies, const TickActivity& again);

  std::vector<BodyId> solved;  // ascending
  std::vector<BodyId> edited;  // all others that changed, came or went; ascending
  // A body has none while it keeps within the broad-phase bounds that it had before.
  std::vector<Reach> reaches;
};

// The objects that a change in the past can reach. A body that is never active joins only if it is
// named, so a floor or a sleeping pile does not link all that touches it.
//
// But for NoteAttempt, `world` must be at the checkpoint, as StopBodies left it, whenever something
// is added.
class ReachedSet {
 public:
  // `ticks` is what happened from the checkpoint on. It and `stopped` must outlast this.
  ReachedSet(const World& world, const StoppedBodies& stopped,
             std::span<const TickActivity* const> ticks, size_t max_bodies);
  ~ReachedSet();

  // Each also adds all that this reaches in turn, until there are too many bodies.
  void Add(IdSpace space, uint32_t id);
  // For a constraint's body, which stays out if it is fixed and not active.
  void AddAnchor(BodyId id);
  void AddWithin(const Aabb& box);

  // Adds what the reached bodies met in a tick of their own, while the world is still as their
  // ticks left it. If that is anything new, Close must follow, at the checkpoint, and add the rest.
  void NoteAttempt(const TickActivity& activity);
  void Close();

  bool Contains(IdSpace space, uint32_t id) const;
  // Whether it is a disabled constraint, or a body that has one. That links its bodies only
  // if one of the three is added by name, since no tick acts through it.
  bool HasDisabledConstraint(IdSpace space, uint32_t id) const;
  bool Owns(const Event& event) const;
  size_t size() const;  // of all kinds
  bool overflowed() const;
  Selection selection() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// Whether StopBodies can take it. It cannot while a body has yet to get its bounds.
bool CanIsolate(const World& world);
// Whether it could gain this many bodies, constraints and ignored pairs, and so many groups.
bool HasRoomFor(const World& world, size_t objects, size_t groups);

// Stops every body where it is.
std::shared_ptr<const StoppedBodies> StopBodies(World& world);
// In a world that is as StopBodies left it, lets the selected bodies go on, so that a tick costs
// what they do. The result means nothing if another is disturbed.
void ResumeBodies(World& world, const StoppedBodies& stopped, const Selection& selection);

}  // namespace taut

#endif  // TAUT_EMBED_REACH_H_
