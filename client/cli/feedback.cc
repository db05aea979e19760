#include "client/cli/feedback.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/support.h"

namespace taut::cli {

std::string Heading(const v1::Group& group) {
  return absl::StrFormat("group %d \"%s\": ", group.id(), Printable(group.name()));
}

std::string DescribeGroup(const v1::GroupState& state) {
  std::string line = absl::StrFormat("gap %.3f mm, angle %.4f rad, ", 1000 * state.linear_error(),
                                     state.angular_error());
  if (state.rows() == 0) return line + "not solved in the latest tick";
  line += EnumWords(v1::Solver_Name(state.solver()), "SOLVER_");
  if (state.multiplier() > 0) absl::StrAppend(&line, " x", state.multiplier());
  if (state.fallback() != v1::FALLBACK_NONE) {
    absl::StrAppend(
        &line, " (fell back: ", EnumWords(v1::Fallback_Name(state.fallback()), "FALLBACK_"), ")");
  }
  if (state.projected()) line += ", projected";
  absl::StrAppendFormat(&line, ", %d rows, %d iterations, work %d, %.3f ms", state.rows(),
                        state.iterations(), state.work(), 1000 * state.seconds());
  return line;
}

std::string DescribeRig(const v1::RaisedRig& rig) {
  return absl::StrFormat(
      "rig of body %d: bodies %d, joints %d, %s%s%d sub-steps, for %s, retries %d, work %d%s",
      rig.body(), rig.bodies(), rig.joints(), rig.direct() ? "direct, " : "",
      rig.stabilized() ? "stabilized, " : "", rig.substeps(),
      EnumWords(v1::RaiseCause_Name(rig.cause()), "RAISE_CAUSE_"), rig.retries(), rig.work(),
      rig.at_limit() ? ", at its limit" : "");
}

}  // namespace taut::cli
