#ifndef TAUT_SOLVER_CORE_STOPWATCH_H_
#define TAUT_SOLVER_CORE_STOPWATCH_H_

namespace taut {

// The host's clock, if it has lent one. What it says is reported, and decides nothing.
struct Stopwatch {
  double Now() const { return clock == nullptr ? 0 : clock(); }

  double (*clock)() = nullptr;
};

}  // namespace taut

#endif  // TAUT_SOLVER_CORE_STOPWATCH_H_
