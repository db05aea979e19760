#include "client/cli/names.h"

#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cli/support.h"

namespace taut::cli {

NameSearch::NameSearch(const char* noun, std::string name_or_id)
    : noun_(noun), name_(std::move(name_or_id)) {
  if (!absl::SimpleAtoi(name_, &id_)) id_ = 0;
}

absl::StatusOr<uint32_t> NameSearch::Result() const {
  if (is_id()) return id_;
  if (found_.size() == 1) return found_[0];
  if (found_.empty())
    return absl::NotFoundError(absl::StrCat("no ", noun_, " is named \"", name_, "\""));
  return absl::InvalidArgumentError(absl::StrCat("\"", name_, "\" is the name of ", found_.size(),
                                                 ", such as ", noun_, " ", found_[0], " and ",
                                                 noun_, " ", found_[1], "; give an id"));
}

absl::StatusOr<uint32_t> FindBody(const client::Client& client, const std::string& world,
                                  const std::string& name_or_id) {
  NameSearch search("body", name_or_id);
  if (search.is_id()) return search.Result();
  v1::ListBodiesRequest request;
  request.set_world(world);
  TAUT_RETURN_IF_ERROR(client.ForEachPage(request, [&](const v1::ListBodiesResponse& page) {
    for (const v1::BodyInfo& info : page.bodies()) search.Offer(info.body());
  }));
  return search.Result();
}

absl::StatusOr<uint32_t> FindConstraint(const client::Client& client, const std::string& world,
                                        const std::string& name_or_id) {
  NameSearch search("constraint", name_or_id);
  if (search.is_id()) return search.Result();
  v1::ListConstraintsRequest request;
  request.set_world(world);
  TAUT_RETURN_IF_ERROR(client.ForEachPage(request, [&](const v1::ListConstraintsResponse& page) {
    for (const v1::Constraint& constraint : page.constraints()) search.Offer(constraint);
  }));
  return search.Result();
}

}  // namespace taut::cli
