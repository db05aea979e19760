// Makes files to import, and looks at the scenes that come of them.
#ifndef TAUT_TESTS_IMPORT_FIXTURE_H_
#define TAUT_TESTS_IMPORT_FIXTURE_H_

#include <array>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "taut/importer/importer.h"
#include "tests/e2e/process.h"

namespace taut::test {

using importer::Level;
using importer::Options;
using Xyz = std::array<double, 3>;

class ImportTest : public testing::Test {
 protected:
  // Throws if the file is refused.
  Level Import(const std::string& name, const std::string& bytes, const Options& options = {});
  // The message, less the file's path.
  std::string Refusal(const std::string& name, const std::string& bytes,
                      const Options& options = {});

  ScratchDirectory directory_;
};

// The corners of all triangles in turn, where the bodies put them.
std::vector<Xyz> WorldCorners(const Level& level);
// Half the cross product of each triangle's edges.
std::vector<Xyz> Areas(const Level& level);
// The name of each triangle's material, or "" for none.
std::vector<std::string> MaterialNames(const Level& level);
std::vector<std::string> BodyNames(const Level& level);

testing::AssertionResult Near(const std::vector<Xyz>& actual, const std::vector<Xyz>& expected,
                              double tolerance = 1e-6);

// A glTF file with one buffer. It starts with one node, which shows a triangle with the corners
// kCorners through mesh 0, accessor 0 and view 0.
class Gltf {
 public:
  inline static const std::vector<Xyz> kCorners = {{0, 0, 1}, {1, 0, 0}, {0, 0, 0}};

  Gltf();

  // Puts the JSON `value` at a JSON pointer, where "-" appends to a list. "" removes the member.
  Gltf& Set(const std::string& pointer, const std::string& value);

  // Adds a view, and an accessor with the same index, whose other members are `members`.
  template <typename Number>
  Gltf& Add(const std::vector<Number>& numbers, const std::string& members) {
    return AddBytes(
        {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)}, members);
  }
  Gltf& AddPoints(const std::vector<float>& coordinates);

  std::string Text() const;  // with the buffer inside
  std::string Text(const std::string& uri) const;
  std::string Glb() const;
  const std::string& buffer() const { return buffer_; }

 private:
  Gltf& AddBytes(const std::string& bytes, const std::string& members);

  std::string json_;
  std::string buffer_;
  int views_ = 0;
};

}  // namespace taut::test

#endif  // TAUT_TESTS_IMPORT_FIXTURE_H_
