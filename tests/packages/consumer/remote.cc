// remote SCENE TICKS prints the hash that a private server gets.
#include <cinttypes>
#include <cstdio>
#include <string>

#include "taut/client/client.h"
#include "taut/client/private_server.h"
#include "taut/client/scene_file.h"

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const auto server = taut::client::PrivateServer::Start().value();
  const taut::client::Client client(server.address());
  client.CreateWorld("scene", taut::client::LoadScene(argv[1]).value()).value();
  std::printf("%016" PRIx64 "\n",
              client.Step("scene", std::stoi(argv[2])).value().version().hash());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
