#ifndef TAUT_SERVER_STREAMS_COVERAGE_H_
#define TAUT_SERVER_STREAMS_COVERAGE_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/streams/region.h"
#include "server/streams/replica.h"
#include "server/streams/request.h"

namespace taut::streams {

// An interest at one moment, when its areas have followed their bodies.
class Coverage {
 public:
  // Of no body.
  Coverage() = default;
  Coverage(std::shared_ptr<const Wish> wish, Replica& replica);

  // A body that is `held` has the benefit of the margin.
  bool Covers(const Footprint& body, bool held) const;

  // Visits every body, and maybe some twice, that `earlier` and this could judge differently.
  void ForEachInDoubt(const Coverage& earlier, Replica& replica,
                      absl::FunctionRef<void(const BodyRow&)> visit) const;

 private:
  const Area* AreaAt(size_t index) const;
  const Interest& interest() const;
  void ForEachIn(size_t index, const Coverage& other, Replica& replica,
                 absl::FunctionRef<void(BodyId)> visit) const;

  std::shared_ptr<const Wish> wish_;
  std::vector<std::optional<Area>> areas_;  // empty where the body to follow does not exist
};

}  // namespace taut::streams

#endif  // TAUT_SERVER_STREAMS_COVERAGE_H_
