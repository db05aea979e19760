#ifndef TAUT_TESTS_PORTABILITY_STAGE_H_
#define TAUT_TESTS_PORTABILITY_STAGE_H_

#include <set>
#include <span>
#include <string>

#include "taut/embed/hash.h"
#include "taut/pose_history.h"
#include "tests/solver/support/builder.h"

namespace taut::testing {

// All that one run of a scene lets a user see.
struct Transcript {
  SimdLevel simd = SimdLevel::kScalar;
  Hasher states{0};    // the world's hash after every tick
  Hasher readings{0};  // what that leaves out: events, reports and answers
  std::set<std::string> seen;
};

// What the scenes must bring about between them, and that cannot be asked for outright. A change to
// the solver could otherwise leave a feature unchecked.
std::set<std::string> RequiredSights();

// A world that writes a transcript.
class Stage : public Builder {
 public:
  explicit Stage(Transcript& transcript, const WorldSettings& settings = {})
      : Builder(settings, transcript.simd), transcript_(transcript), history_(world) {}

  void Play(int ticks = 1);
  void Ask(std::span<const Query> queries);
  void AskPast(std::span<const double> ticks, std::span<const Query> queries);
  // Of every body: its mass, and what it touches.
  void ReadBodies();
  // Goes on from a save, whose bytes must not depend on the machine either.
  void Reload();

 private:
  void Write(const Changes& changes);
  void Write(const GroupState& group);
  void Write(const RaisedRig& rig);
  void Write(const Answers& answers);

  Transcript& transcript_;
  PoseHistory history_;
};

}  // namespace taut::testing

#endif  // TAUT_TESTS_PORTABILITY_STAGE_H_
