// local SCENE TICKS prints the hash that this process gets.
#include <cinttypes>
#include <cstdio>
#include <string>

#include "taut/client/scene_file.h"
#include "taut/local_world.h"

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  auto world = taut::LocalWorld::Create(taut::client::LoadScene(argv[1]).value()).value();
  for (int left = std::stoi(argv[2]); left > 0; --left) world.Step();
  std::printf("%016" PRIx64 "\n", world.version().hash());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
