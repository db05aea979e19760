#ifndef TAUT_EMBED_THREAD_ARENA_H_
#define TAUT_EMBED_THREAD_ARENA_H_

#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"

namespace taut {

// Chooses the threads of the solver's parallel loops, for a host that does not use oneTBB itself.
class ThreadArena {
 public:
  // The caller counts as one of `most_threads`. With 0, or more than the machine has, it uses all.
  explicit ThreadArena(uint32_t most_threads);
  ~ThreadArena();

  // On the calling thread. One thread at a time may call it.
  void Run(absl::FunctionRef<void()> work);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace taut

#endif  // TAUT_EMBED_THREAD_ARENA_H_
