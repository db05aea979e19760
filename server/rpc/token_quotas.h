#ifndef TAUT_SERVER_RPC_TOKEN_QUOTAS_H_
#define TAUT_SERVER_RPC_TOKEN_QUOTAS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <utility>
#include "absl/status/status.h"
#include "server/access/tokens.h"
#include "server/worlds/limits.h"

namespace taut::rpc {

// Keeps each token to its share of what the server's callers have in common, so that one cannot
// lock the others out. Any thread may call.
class TokenQuotas {
 public:
  // What a call draws on. Those from kRequests on are counted for each world.
  enum class Pool : uint8_t {
    kCalls,
    kSceneBytes,
    kUploadBytes,
    kTransfers,
    kLoadBytes,
    kRecordings,
    kRequests,
    kRequestBytes,
    kWatches,
    kStepStreams,
  };

  // What one call has drawn, which goes back when this is destroyed. For one thread at a time.
  class Account {
   public:
    Account(TokenQuotas& quotas, const access::Digest& token) : quotas_(quotas), token_(token) {}
    Account(const Account&) = delete;
    ~Account();

    // RESOURCE_EXHAUSTED past the token's share, unless it has drawn nothing else from the pool.
    absl::Status Draw(Pool pool, const std::string& world, size_t amount);

   private:
    TokenQuotas& quotas_;
    const access::Digest token_;
    std::map<std::pair<Pool, std::string>, size_t> drawn_;
  };

  TokenQuotas(const worlds::Limits& limits, size_t max_calls)
      : limits_(limits), max_calls_(max_calls) {}

 private:
  struct PoolLimit {
    size_t total;
    const char* things;
  };

  PoolLimit LimitOf(Pool pool) const;

  const worlds::Limits limits_;
  const size_t max_calls_;

  std::mutex mutex_;
  std::map<std::tuple<access::Digest, Pool, std::string>, size_t> used_;  // none is 0
};

}  // namespace taut::rpc

#endif  // TAUT_SERVER_RPC_TOKEN_QUOTAS_H_
