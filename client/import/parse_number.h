#ifndef TAUT_CLIENT_IMPORT_PARSE_NUMBER_H_
#define TAUT_CLIENT_IMPORT_PARSE_NUMBER_H_

#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "client/import/errors.h"

namespace taut::importer {

// Takes a finite decimal number, in any locale.
inline absl::Status ParseNumber(absl::string_view word, double& number) {
  if (absl::StrContains(word, 'x') || absl::StrContains(word, 'X') ||
      !absl::SimpleAtod(word, &number)) {
    return Invalid(Quoted(word), " is not a number",
                   absl::StrContains(word, ',') ? "; write a decimal point, and no commas" : "");
  }
  return std::isfinite(number) ? absl::OkStatus() : Invalid(Quoted(word), " is not finite");
}

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_PARSE_NUMBER_H_
