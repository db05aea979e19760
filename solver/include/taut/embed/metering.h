// Counts the work of ticks and queries as they run, and stops them, for a server that holds worlds
// to limits. Counting changes no result.
#ifndef TAUT_EMBED_METERING_H_
#define TAUT_EMBED_METERING_H_

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace taut {

struct Progress {
  size_t work = 0;   // a unit is one pass of the solver over one contact: some 20 ns
  size_t bytes = 0;  // that the pairs, manifolds and events made so far have yet to take
};

inline constexpr size_t kWorkBetweenChecks = 1 << 16;

// Runs `job`, and calls `check` after every kWorkBetweenChecks, on one of its threads at a time. An
// error stops the job where it is, by an exception that ends here, and is returned.
//
// A stopped query harms nothing. A world that was being stepped or edited may only be destroyed;
// its earlier saves are still good.
absl::Status RunMetered(absl::FunctionRef<absl::Status(const Progress&)> check,
                        absl::FunctionRef<void()> job);

// For such a job. Without one, the first does nothing and the second is 0.
void AddMeteredWork(size_t work);
size_t MeteredWork();

}  // namespace taut

#endif  // TAUT_EMBED_METERING_H_
