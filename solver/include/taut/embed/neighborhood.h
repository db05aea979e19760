// Finds what a body's motion depends on, so that a player's machine can simulate it without the
// rest of the world.
#ifndef TAUT_EMBED_NEIGHBORHOOD_H_
#define TAUT_EMBED_NEIGHBORHOOD_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "taut/embed/reach.h"

namespace taut {

// Which bodies have been near which, from a checkpoint to the present.
class Neighborhood {
 public:
  // `ticks` is what happened from `checkpoint` on. That must outlast this, unchanged.
  Neighborhood(const World& checkpoint, std::span<const TickActivity* const> ticks);
  ~Neighborhood();

  // These two may list a body more than once. The first includes those that it is joined to.
  std::vector<BodyId> Near(BodyId id);
  std::vector<BodyId> Within(const Aabb& box);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// Passes on each body that can be met, and whose broad-phase bounds overlap `box`.
using BodyVisitor = absl::FunctionRef<void(BodyId id, uint64_t layers, const Aabb& bounds)>;
void ForEachBodyWithin(const World& world, const Aabb& box, BodyVisitor visit);

// Empty if there is no such body.
std::optional<Motion> MotionOf(const World& world, BodyId id);

// Covers a body and, if it is dynamic, its contacts, sensor overlaps and constraints. Two worlds
// that hold all that is near it give the same value, whatever else they hold. 0 if there is no such
// body.
uint64_t HashWithLinks(const World& world, BodyId id);

}  // namespace taut

#endif  // TAUT_EMBED_NEIGHBORHOOD_H_
