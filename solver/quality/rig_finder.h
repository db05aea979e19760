// Splits islands into rigs, and sums up what choosing their levels takes.
#ifndef TAUT_SOLVER_QUALITY_RIG_FINDER_H_
#define TAUT_SOLVER_QUALITY_RIG_FINDER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "solver/islands/islands.h"

namespace taut {

// The work of one pass over a link, where the true number of rows is not worth reading.
inline constexpr float kRowsPerJoint = 4, kRowsPerContact = 6;

struct RigSurvey {
  float rows() const {
    return kRowsPerJoint * static_cast<float>(joints) +
           kRowsPerContact * static_cast<float>(contacts);
  }
  // The fixed bodies count as one.
  uint32_t loops() const { return joints + stacked_contacts + (anchors > 0 ? 0 : 1) - bodies; }
  // A hit is all that opens its joints, and moving its bodies does no harm.
  bool IsLoose() const;

  uint32_t island = 0;
  uint32_t first_body = 0;  // slot
  uint32_t bodies = 0, joints = 0;
  uint32_t anchors = 0;           // joints to bodies that are not dynamic
  uint32_t stacked_contacts = 0;  // between its bodies
  uint32_t contacts = 0;          // those, and the ones with fixed bodies
  float least_inverse_mass = kInfinity, most_inverse_mass = 0;
  float mass = 0;
  float extent = 0;              // m; the farthest that a surface is from the first body's centre
  uint32_t posing_joints = 0;    // welds, sliders and servos, whose errors add up to a sag
  bool has_direct_link = false;  // by request
  bool has_own_tolerance = false;
  float budget_ratio = kInfinity;  // of its tightest group's budget to one pass over that group
  RigLevel level;                  // the highest among its bodies
};

class RigFinder {
 public:
  // In the islands that `chosen` marks. Rigs come in the order of their lowest ids.
  void Find(const State& state, const Islands& islands, std::span<const uint8_t> chosen);

  std::span<const RigSurvey> rigs() const { return rigs_; }
  void MarkBottlenecked(uint32_t rig) { rigs_[rig].level.bottlenecked = true; }
  // kNone for a body that has no link which a tolerance can raise.
  uint32_t RigOf(uint32_t slot) const { return rig_of_[slot]; }
  // All the bodies and links of those islands.
  std::span<const uint32_t> bodies() const { return bodies_; }
  std::span<const Link* const> links() const { return links_; }
  float RowsOfIsland(uint32_t island) const { return island_rows_[island]; }
  // Infinite for none.
  float ToleranceOfLink(const State& state, const Link& link) const;

 private:
  uint32_t Root(uint32_t slot);
  void AddBody(const State& state, const Islands& islands, uint32_t slot);
  void AddLink(const State& state, const Link& link);

  std::vector<RigSurvey> rigs_;
  std::vector<uint32_t> bodies_;
  std::vector<const Link*> links_;
  std::vector<uint32_t> parent_, rig_of_;  // by slot
  const Islands* islands_ = nullptr;
  std::vector<float> island_rows_;
  std::vector<uint32_t> island_links_;  // but for contacts with fixed bodies
};

// Whether a link joins its bodies into a rig.
bool IsRigLink(const State& state, const Link& link);

}  // namespace taut

#endif  // TAUT_SOLVER_QUALITY_RIG_FINDER_H_
