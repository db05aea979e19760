// The subcommands that tune, inspect and project a quality group.
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/cli/feedback.h"
#include "client/cli/output.h"
#include "client/cli/support.h"
#include "taut/client/client.h"

namespace taut::cli {
namespace {

using client::Client;

absl::StatusOr<v1::Group> FindGroup(const Client& client, const std::string& world,
                                    const std::string& name_or_id) {
  v1::ListGroupsRequest request;
  request.set_world(world);
  std::vector<v1::Group> by_id;
  std::vector<v1::Group> by_name;
  TAUT_RETURN_IF_ERROR(client.ForEachPage(request, [&](const v1::ListGroupsResponse& page) {
    for (const v1::Group& group : page.groups()) {
      if (absl::StrCat(group.id()) == name_or_id) by_id.push_back(group);
      if (group.name() == name_or_id) by_name.push_back(group);
    }
  }));
  if (!by_id.empty()) return by_id[0];
  if (by_name.size() == 1) return by_name[0];
  if (by_name.empty()) {
    return absl::NotFoundError(
        absl::StrCat(world, " has no group with the id or name \"", name_or_id, "\""));
  }
  const auto id = [](std::string* out, const v1::Group& group) {
    absl::StrAppend(out, group.id());
  };
  return absl::InvalidArgumentError(absl::StrCat("groups ", absl::StrJoin(by_name, ", ", id),
                                                 " are all named \"", name_or_id,
                                                 "\"; give an id"));
}

// The argument parser has checked the word.
v1::Projection ProjectionCalled(const std::string& word) {
  if (word == "none") return v1::PROJECTION_NONE;
  return word == "shock" ? v1::PROJECTION_SHOCK : v1::PROJECTION_PLAIN;
}

v1::Solver SolverCalled(const std::string& word) {
  if (word == "automatic") return v1::SOLVER_AUTOMATIC;
  return word == "direct" ? v1::SOLVER_DIRECT : v1::SOLVER_ITERATIVE;
}

// The text is `message` if there is any, and otherwise the group's feedback.
absl::Status PrintGroup(const Client& client, const std::string& world, uint32_t id,
                        const std::string& message = "") {
  v1::GetGroupRequest request;
  request.set_world(world);
  request.set_id(id);
  const auto reply = client.Call(request);
  TAUT_RETURN_IF_ERROR(reply.status());
  PrintResult(
      Heading(reply->group()) + (message.empty() ? DescribeGroup(reply->state()) : message) + "\n",
      ToJson(*reply));
  return absl::OkStatus();
}

}  // namespace

absl::Status SetQuality(const Client& client, const std::string& world, const std::string& group,
                        const QualityOptions& options) {
  const absl::StatusOr<v1::Group> old = FindGroup(client, world, group);
  TAUT_RETURN_IF_ERROR(old.status());
  v1::Batch batch;
  v1::UpdateGroup& update = *batch.add_commands()->mutable_update_group();
  v1::Group& patch = *update.mutable_group();
  patch.set_id(old->id());

  // Without a mask, a 0 or a false would change nothing.
  std::vector<std::string> changes;
  const auto name = [&](const char* field, const auto& now, const auto& before) {
    update.mutable_update_mask()->add_paths(field);
    changes.push_back(absl::StrCat(field, " ", now, ", was ", before));
  };
  const auto on_or_off = [](bool on) { return on ? "on" : "off"; };
  if (options.multiplier) {
    patch.set_multiplier(*options.multiplier);
    name("multiplier", patch.multiplier(), old->multiplier());
  }
  if (options.solver) {
    patch.set_solver(SolverCalled(*options.solver));
    name("solver", *options.solver, EnumWords(v1::Solver_Name(old->solver()), "SOLVER_"));
  }
  if (options.direct_motors) {
    patch.set_direct_motors(*options.direct_motors == "on");
    name("direct_motors", *options.direct_motors, on_or_off(old->direct_motors()));
  }
  if (options.projection) {
    patch.set_projection(ProjectionCalled(*options.projection));
    name("projection", *options.projection,
         EnumWords(v1::Projection_Name(old->projection()), "PROJECTION_"));
  }
  if (options.tolerance) {
    patch.set_tolerance(*options.tolerance);
    name("tolerance", patch.tolerance(), old->tolerance());
  }
  if (options.work_budget) {
    patch.set_work_budget(*options.work_budget);
    name("work_budget", patch.work_budget(), old->work_budget());
  }
  if (options.report) {
    patch.set_report(*options.report == "on");
    name("report", *options.report, on_or_off(old->report()));
  }
  TAUT_RETURN_IF_ERROR(client.Apply(world, std::move(batch)).status());
  return PrintGroup(client, world, old->id(), absl::StrJoin(changes, "; "));
}

absl::Status ListRaisedRigs(const Client& client, const std::string& world) {
  v1::ListRaisedRigsRequest request;
  request.set_world(world);
  std::string text;
  Json rigs = Json::array();
  TAUT_RETURN_IF_ERROR(client.ForEachPage(request, [&](const v1::ListRaisedRigsResponse& page) {
    for (const v1::RaisedRig& rig : page.rigs()) {
      absl::StrAppend(&text, DescribeRig(rig), "\n");
      rigs.push_back(ToJson(rig));
    }
  }));
  PrintResult(text.empty() ? "the latest tick raised no rig\n" : text, {{"rigs", rigs}});
  return absl::OkStatus();
}

absl::Status ShowFeedback(const Client& client, const std::string& world,
                          const std::string& group) {
  const absl::StatusOr<v1::Group> found = FindGroup(client, world, group);
  TAUT_RETURN_IF_ERROR(found.status());
  return PrintGroup(client, world, found->id());
}

absl::Status ProjectGroup(const Client& client, const std::string& world, const std::string& group,
                          bool shock) {
  const absl::StatusOr<v1::Group> found = FindGroup(client, world, group);
  TAUT_RETURN_IF_ERROR(found.status());
  v1::Batch batch;
  v1::ProjectGroup& command = *batch.add_commands()->mutable_project_group();
  command.set_id(found->id());
  command.set_projection(shock ? v1::PROJECTION_SHOCK : v1::PROJECTION_PLAIN);
  TAUT_RETURN_IF_ERROR(client.Apply(world, std::move(batch)).status());
  return PrintGroup(client, world, found->id());
}

}  // namespace taut::cli
