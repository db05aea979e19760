#ifndef TAUT_CLIENT_CLI_FEEDBACK_H_
#define TAUT_CLIENT_CLI_FEEDBACK_H_

#include <string>

#include "taut/v1/group.pb.h"

namespace taut::cli {

// On one line: the errors, then how the latest tick solved the group and at what cost.
std::string DescribeGroup(const v1::GroupState& state);
std::string DescribeRig(const v1::RaisedRig& rig);
// What goes before that: its id and its name.
std::string Heading(const v1::Group& group);

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_FEEDBACK_H_
