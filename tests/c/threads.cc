// Steps worlds on threads that then end. What the solver keeps for each thread is freed there,
// which Windows and MinGW do in their own way.
#include <cstdint>
#include <cstring>
#include <future>
#include <vector>

#include "taut/taut.h"

namespace {

// 0 on failure.
uint64_t HashOfAFall(uint32_t threads) {
  const char* json = R"({"shapes": [{"id": 1, "box": {"half_extents": [1, 1, 1]}}],
    "bodies": [{"shape": 1, "motion": "static"}, {"shape": 1, "position": [0, 2.1, 0]}]})";
  taut_reply* reply = taut_reply_create();
  taut_world* world = nullptr;
  taut_version version = {};
  taut_parse_json("Scene", json, std::strlen(json), reply);
  taut_world_create(taut_reply_data(reply), taut_reply_size(reply), 0, threads, &world, reply);
  for (int tick = 0; tick < 30; ++tick) taut_world_step(world, reply);
  taut_world_version(world, &version, reply);
  taut_world_destroy(world);
  taut_reply_destroy(reply);
  return version.hash;
}

}  // namespace

int main() {
  const uint64_t expected = HashOfAFall(1);
  bool agreed = expected != 0;
  for (int round = 0; round < 50; ++round) {
    std::vector<std::future<uint64_t>> hashes;
    for (const uint32_t threads : {0, 1, 1, 2}) {
      hashes.push_back(std::async(std::launch::async, HashOfAFall, threads));
    }
    for (std::future<uint64_t>& hash : hashes) agreed &= hash.get() == expected;
  }
  return agreed ? 0 : 1;
}
