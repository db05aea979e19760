// A recording's changes in words.
#ifndef TAUT_CLIENT_CLI_TRACE_H_
#define TAUT_CLIENT_CLI_TRACE_H_

#include <string>
#include <vector>

#include "server/simulation/state_machine/save_contents.h"
#include "taut/v1/batch.pb.h"

namespace taut::cli {

// Empty if the bytes are not a batch.
v1::Batch ParseBatch(const std::string& bytes);
// Each command as a line of Protobuf's text format.
std::vector<std::string> DescribeCommands(const v1::Batch& batch);
std::string DescribeRefusal(const store::v1::RefusedBatch& refused);
// Printable, and cut to the length of a few lines.
std::string Shortened(const std::string& text);

// Prints the change, and the batches that were refused before it.
void PrintChange(const simulation::JournalEntry& change);

}  // namespace taut::cli

#endif  // TAUT_CLIENT_CLI_TRACE_H_
