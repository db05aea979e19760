// Finds the body or the constraint that an argument names.
#ifndef TAUT_CLIENT_CLI_NAMES_H_
#define TAUT_CLIENT_CLI_NAMES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "taut/client/client.h"

namespace taut::cli {

// A number is always an id, whether or not there is such an object.
class NameSearch {
 public:
  NameSearch(const char* noun, std::string name_or_id);

  bool is_id() const { return id_ != 0; }
  void Offer(const auto& object) {
    if (object.name() == name_) found_.push_back(object.id());
  }
  absl::StatusOr<uint32_t> Result() const;

 private:
  const char* noun_;
  std::string name_;
  uint32_t id_ = 0;
  std::vector<uint32_t> found_;
};

absl::StatusOr<uint32_t> FindBody(const client::Client& client, const std::string& world,
                                  const std::string& name_or_id);
absl::StatusOr<uint32_t> FindConstraint(const client::Client& client, const std::string& world,
                                        const std::string& name_or_id);

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_NAMES_H_
