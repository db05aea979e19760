#ifndef TAUT_CLIENT_CLI_EVENTS_H_
#define TAUT_CLIENT_CLI_EVENTS_H_

#include <string>
#include <vector>

#include "client/cli/output.h"
#include "taut/v1/changes.pb.h"
#include "taut/v1/world.pb.h"

namespace taut::cli {

// A line for each event, such as "tick 12: body out of bounds: id 7", and one for any that are
// lost. Before those, lines for a correction, for what it retracts, and for dropped batches.
std::vector<std::string> DescribeEvents(const v1::Changes& changes);
// The same as one object, beside the moment that they lead to.
Json EventsToJson(const v1::Version& version, const v1::Changes& changes);

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_EVENTS_H_
