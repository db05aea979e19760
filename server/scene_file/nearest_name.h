#ifndef TAUT_SERVER_SCENE_FILE_NEAREST_NAME_H_
#define TAUT_SERVER_SCENE_FILE_NEAREST_NAME_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace taut::scene_file {

// In lower case, without '_' and '-', so that every style of a name is the same.
std::string Folded(absl::string_view name);

// The end of an error: `; the nearest is "mass"`. Empty if there are no names.
std::string SuggestNearest(const std::string& word, const std::vector<std::string>& names);

}  // namespace taut::scene_file

#endif  // TAUT_SERVER_SCENE_FILE_NEAREST_NAME_H_
