// Assertions state invariants. They are compiled only with TAUT_ASSERTIONS, which the tests, the
// fuzzers and the sanitizer builds define. Input is never checked this way: it gets a Status.
#ifndef TAUT_ASSERT_H_
#define TAUT_ASSERT_H_

#include <cstdio>
#include <cstdlib>

namespace taut {

#ifdef TAUT_ASSERTIONS
inline constexpr bool kAssertions = true;
#else
inline constexpr bool kAssertions = false;
#endif

[[noreturn, gnu::cold, gnu::noinline]] inline void FailAssertion(const char* file, int line,
                                                                 const char* condition) {
  std::fprintf(stderr, "%s:%d: assertion failed: %s\n", file, line, condition);
  std::abort();
}

}  // namespace taut

// The condition is compiled in every build, so that it cannot rot, but a release never runs it.
#define TAUT_ASSERT(...)                                                           \
  do {                                                                             \
    if constexpr (::taut::kAssertions) {                                           \
      if (!(__VA_ARGS__)) ::taut::FailAssertion(__FILE__, __LINE__, #__VA_ARGS__); \
    }                                                                              \
  } while (false)

#endif  // TAUT_ASSERT_H_
