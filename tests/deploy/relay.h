// Stands between a gRPC client and its server, so that a test can act between any two calls.
#ifndef TAUT_TESTS_DEPLOY_RELAY_H_
#define TAUT_TESTS_DEPLOY_RELAY_H_

#include <functional>
#include <string>
#include <thread>

namespace taut::test {

// Joins two Unix sockets, for one connection at a time.
class Relay {
 public:
  enum class Direction { kRequest, kReply };
  // Runs on the relay's thread, just before the start of a request or the end of a reply is passed
  // on. False cuts the connection instead.
  using Filter = std::function<bool(Direction)>;

  Relay(const std::string& path, std::string server_path, Filter filter);
  Relay(const Relay&) = delete;
  ~Relay();

 private:
  void Serve(int client) const;

  const std::string server_path_;
  const Filter filter_;
  const int listener_;
  std::thread thread_;
};

}  // namespace taut::test

#endif  // TAUT_TESTS_DEPLOY_RELAY_H_
