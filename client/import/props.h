#ifndef TAUT_CLIENT_IMPORT_PROPS_H_
#define TAUT_CLIENT_IMPORT_PROPS_H_

#include <string>

#include "absl/status/status.h"
#include "client/import/model.h"

namespace taut::importer {

// Turns the objects that are not to be static meshes into bodies, or drops them: by Unreal's
// prefixes, Godot's suffixes and `options.dynamic`. A merged prop is called `name`.
absl::Status MakeProps(const Options& options, const std::string& name, Model& model);

}  // namespace taut::importer

#endif  // TAUT_CLIENT_IMPORT_PROPS_H_
