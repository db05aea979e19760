#include "client/cli/output.h"
#include <iostream>
#include "absl/strings/str_cat.h"
#include "client/cli/support.h"

namespace taut::cli {
namespace {

bool json_output = false;

}  // namespace

void UseJsonOutput() { json_output = true; }
bool IsJsonOutput() { return json_output; }

void PrintResult(const std::string& text, const Json& json) {
  std::cout << (json_output ? Dump(json) + "\n" : text);
}

void PrintVersion(const std::string& what, const std::string& world, const v1::Version& version) {
  PrintResult(absl::StrCat(Printable(what), ": ", Describe(version), "\n"),
              {{"name", world}, {"version", ToJson(version)}});
}

}  // namespace taut::cli
