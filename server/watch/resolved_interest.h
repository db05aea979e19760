#ifndef TAUT_SERVER_WATCH_RESOLVED_INTEREST_H_
#define TAUT_SERVER_WATCH_RESOLVED_INTEREST_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/watch/region.h"
#include "server/watch/replica.h"
#include "server/watch/request.h"

namespace taut::watch {

// An interest whose areas have been moved to where their `follow` bodies are now.
class ResolvedInterest {
 public:
  // It covers nothing.
  ResolvedInterest() = default;
  ResolvedInterest(std::shared_ptr<const Options> options, Replica& replica);

  // A body that is `known` to the reader stays covered within the margin.
  bool Covers(const BodyBounds& body, bool known) const;

  // Visits every body, and maybe some twice, that `earlier` and this could judge differently.
  void ForEachCandidate(const ResolvedInterest& earlier, Replica& replica,
                        absl::FunctionRef<void(const BodyRow&)> visit) const;

 private:
  const Area* AreaAt(size_t index) const;
  const Interest& interest() const;
  void ForEachIn(size_t index, const ResolvedInterest& other, Replica& replica,
                 absl::FunctionRef<void(BodyId)> visit) const;

  std::shared_ptr<const Options> options_;
  std::vector<std::optional<Area>> areas_;  // empty where the body to follow does not exist
};

}  // namespace taut::watch

#endif  // TAUT_SERVER_WATCH_RESOLVED_INTEREST_H_
