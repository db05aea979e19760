// For tests that try a value in every numeric field of a message.
#ifndef TAUT_TESTS_SUPPORT_NUMERIC_FIELDS_H_
#define TAUT_TESTS_SUPPORT_NUMERIC_FIELDS_H_

#include <map>
#include <string>
#include <vector>

#include "google/protobuf/message.h"

namespace taut::test {

using Path = std::vector<const google::protobuf::FieldDescriptor*>;

// The path to each double in `type`, at any depth.
std::vector<Path> FindNumbers(const google::protobuf::Descriptor& type);
// As an error names it.
std::string Spell(const Path& path);
// A part that it has to add on the way gets valid values in its other fields.
void SetNumber(google::protobuf::Message& root, const Path& path, double value);
// For a path with no list in it.
double GetNumber(const google::protobuf::Message& root, const Path& path);

// Fields that make each kind of constraint valid, as text, by the kind's name.
std::map<std::string, std::string> PlainConstraints();
// The kind of constraint that has a place for this field of Constraint.
std::string KindWith(const google::protobuf::FieldDescriptor& field);

}  // namespace taut::test

#endif  // TAUT_TESTS_SUPPORT_NUMERIC_FIELDS_H_
