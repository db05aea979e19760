#ifndef TAUT_EMBED_FLOAT_ENVIRONMENT_H_
#define TAUT_EMBED_FLOAT_ENVIRONMENT_H_

#include <cstdint>

namespace taut {

// While it lives, this thread rounds to nearest, keeps denormals and traps nothing, whatever the
// host program has set. Flushing denormals would be faster, but x86 and Arm do it differently.
class StandardFloatEnvironment {
 public:
  StandardFloatEnvironment();
  ~StandardFloatEnvironment();
  StandardFloatEnvironment(const StandardFloatEnvironment&) = delete;
  StandardFloatEnvironment& operator=(const StandardFloatEnvironment&) = delete;

 private:
  uint64_t saved_;
};

}  // namespace taut

#endif  // TAUT_EMBED_FLOAT_ENVIRONMENT_H_
