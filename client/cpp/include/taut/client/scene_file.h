// Reads scene files. taut/scene_file.h describes these.
#ifndef TAUT_CLIENT_SCENE_FILE_H_
#define TAUT_CLIENT_SCENE_FILE_H_

#include "taut/scene_file.h"

namespace taut::client {

using scene_file::BlameSceneFile;
using scene_file::LoadScene;
using scene_file::ParseScene;

}  // namespace taut::client

#endif  // TAUT_CLIENT_SCENE_FILE_H_
