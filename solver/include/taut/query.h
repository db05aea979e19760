// Questions about where bodies are now. They change nothing.
#ifndef TAUT_QUERY_H_
#define TAUT_QUERY_H_

#include <cstdint>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "taut/limits.h"
#include "taut/shape.h"
#include "taut/types.h"

namespace taut {

// Errors name these "ray", "cast", "overlap" and "closest". A direction has any length but zero.

// A ray that starts inside a solid hits it at distance 0. Triangles are hit from their front alone.
struct RayQuery {
  Position origin;
  Vec3 direction;
  float max_distance = 0;
};

// Moves a shape, without turning it, until it touches. If it overlaps a body as it starts, it hits
// that body at distance 0. The shape is convex or a compound.
struct CastQuery {
  std::shared_ptr<const Shape> shape;
  Position position;
  Quat rotation;
  Vec3 direction;
  float max_distance = 0;
};

// A hit's distance is minus the depth of the overlap. The shape is convex or a compound.
struct OverlapQuery {
  std::shared_ptr<const Shape> shape;
  Position position;
  Quat rotation;
};

// The nearest point of each body. Inside a solid, that is `point` itself, at distance 0.
struct ClosestQuery {
  Position point;
  float max_distance = 0;
};

struct QueryFilter {
  uint64_t mask = ~uint64_t{0};  // it finds the bodies that have one of these layers
  std::vector<BodyId> ignore;    // unknown ids do no harm
  uint32_t ignore_group = 0;     // a `no_collide_group` to pass through, such as the shooter's
  bool solids = true, sensors = false, query_only = true;  // by Presence
};

struct Query {
  std::variant<RayQuery, CastQuery, OverlapQuery, ClosestQuery> kind;
  QueryFilter filter;
  uint32_t max_hits = 1;  // the nearest this many bodies, with one hit on each
};

struct Hit {
  BodyId body = 0;
  uint32_t part = 0;  // the child or the triangle, if the shape has any
  uint64_t tag = 0;
  Position point;  // on the body
  Vec3 normal;     // unit, out of the body
  float distance = 0;
  uint32_t material = 0;
  bool operator==(const Hit&) const = default;
};

struct Answers {
  // By distance, then by body.
  std::span<const Hit> HitsOf(size_t query) const {
    const uint32_t begin = query == 0 ? 0 : ends[query - 1];
    return {hits.data() + begin, ends[query] - begin};
  }

  std::vector<absl::Status> statuses;  // one for each query; a refused one has no hits
  std::vector<uint32_t> ends;          // likewise: where its hits end
  std::vector<Hit> hits;
};

}  // namespace taut

#endif  // TAUT_QUERY_H_
