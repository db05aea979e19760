#ifndef TAUT_CLIENT_IMPORT_OBJ_LINES_H_
#define TAUT_CLIENT_IMPORT_OBJ_LINES_H_

#include <cstddef>
#include <cstdint>
#include <streambuf>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "client/import/model.h"

namespace taut::importer {

// Hands an OBJ file to tinyobjloader one checked statement at a time, and ends at the first error.
// By itself that library counts no lines, joins none, and reads what it does not understand as 0.
class ObjLines : public std::streambuf {
 public:
  explicit ObjLines(absl::string_view text) : rest_(text) {}

  // Blames the latest statement, if `status` is an error.
  void Check(const absl::Status& status);

  const absl::Status& status() const { return status_; }
  // Where the latest statement begins.
  size_t line() const { return line_; }
  // Of the latest vertex. The library's own numbers go through pow(), which differs by CPU.
  const Point& position() const { return position_; }
  uint64_t points_and_lines() const { return points_and_lines_; }

 private:
  int_type underflow() override;
  absl::string_view TakeLine();
  void TakeStatement();
  absl::Status PrepareStatement();
  absl::Status PrepareVertex();
  absl::Status PrepareFace();

  absl::string_view rest_;
  size_t lines_taken_ = 0, line_ = 0;
  std::string statement_;
  std::vector<absl::string_view> words_;  // of the statement, after its keyword
  std::string prepared_;                  // empty if the library has no use for it
  Point position_ = Point::Zero();
  uint64_t points_and_lines_ = 0;
  absl::Status status_;
};

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_OBJ_LINES_H_
