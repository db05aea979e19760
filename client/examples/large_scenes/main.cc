// example_scenes DIRECTORY: writes car.json and building.json there.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <system_error>

#include "client/examples/large_scenes/scenes.h"
#include "google/protobuf/util/json_util.h"

namespace {

bool Write(const taut::v1::Scene& scene, const std::filesystem::path& path) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string json;
  const bool encoded = google::protobuf::util::MessageToJsonString(scene, &json, options).ok();
  std::ofstream file(path);
  file << json << '\n';
  file.close();
  if (!encoded || !file) {
    std::cerr << "example_scenes: cannot write " << path.string() << '\n';
    return false;
  }
  std::cout << path.string() << '\n';
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 || argv[1][0] == '-') {
    std::cerr << "usage: example_scenes DIRECTORY\n";
    return 2;
  }
  const std::filesystem::path directory = argv[1];
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) {
    std::cerr << "example_scenes: cannot create " << directory << ": " << error.message() << '\n';
    return 1;
  }
  const bool written = Write(taut::examples::CarScene(), directory / "car.json") &&
                       Write(taut::examples::BuildingScene(), directory / "building.json");
  return written ? 0 : 1;
}
