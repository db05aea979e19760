#ifndef TAUT_CLIENT_IMPORT_OBJ_LINES_H_
#define TAUT_CLIENT_IMPORT_OBJ_LINES_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/import/model.h"

namespace taut::importer {

// Its views last until the next statement is read.
struct ObjStatement {
  enum Kind { kIrrelevant, kVertex, kFace, kObject, kGroup, kMaterial, kPointOrLine };

  Kind kind = kIrrelevant;
  Point position = Point::Zero();
  std::span<const int32_t> corners;  // as the file counts them
  absl::string_view name;
};

// Parses an OBJ file one statement at a time. tinyobjloader is not used, because it counts no
// lines, joins none, and reads what it does not understand as 0.
class ObjLines {
 public:
  explicit ObjLines(absl::string_view text) : rest_(text) {}

  bool AtEnd() const { return rest_.empty(); }
  absl::StatusOr<ObjStatement> Next();
  // Where the latest statement begins.
  size_t line() const { return line_; }

 private:
  absl::string_view TakeLine();
  void TakeStatement();
  absl::Status Parse(ObjStatement& statement);
  absl::Status ParseVertex(ObjStatement& statement) const;
  absl::Status ParseFace(ObjStatement& statement);

  absl::string_view rest_;
  size_t lines_taken_ = 0, line_ = 0;
  std::string statement_;
  std::vector<absl::string_view> words_;  // of the statement, after its keyword
  std::vector<int32_t> corners_;
};

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_OBJ_LINES_H_
