#include "server/rpc/token_quotas.h"
#include <cstdlib>
#include "server/base/errors.h"
#include "server/shapes/limits.h"
#include "server/transfer/quota.h"
#include "taut/assert.h"
#include "taut/errors.h"

namespace taut::rpc {

TokenQuotas::PoolLimit TokenQuotas::LimitOf(Pool pool) const {
  switch (pool) {
    case Pool::kCalls:
      return {max_calls_, "open calls for one token"};
    case Pool::kSceneBytes:
      return {limits_.max_queued_bytes, "bytes of scenes for one token"};
    case Pool::kUploadBytes:
      return {shapes::kMaxUncookedBytes, "bytes of uploads for one token"};
    case Pool::kTransfers:
      return {transfer::kMaxTransfers, "saves, loads, forks and exports for one token"};
    case Pool::kLoadBytes:
      return {transfer::kMaxTransferBytes, "bytes of loads for one token"};
    case Pool::kRecordings:
      return {transfer::kMaxRecordings, "recordings for one token"};
    case Pool::kRequests:
      return {limits_.max_queued_requests, "pending requests for one token"};
    case Pool::kRequestBytes:
      return {limits_.max_queued_bytes, "pending bytes for one token"};
    case Pool::kWatches:
      return {limits_.max_streams, "watches for one token"};
    case Pool::kStepStreams:
      return {limits_.max_streams, "step streams for one token"};
  }
  std::abort();
}

absl::Status TokenQuotas::Account::Draw(Pool pool, const std::string& world, size_t amount) {
  if (amount == 0) return absl::OkStatus();
  const auto [total, things] = quotas_.LimitOf(pool);
  const size_t share = total * quotas_.limits_.max_token_percent / 100;
  const std::string scope = pool >= Pool::kRequests ? world : "";
  const std::lock_guard lock(quotas_.mutex_);
  size_t& used = quotas_.used_[{token_, pool, scope}];
  if (used > 0) {
    TAUT_RETURN_IF_ERROR(CheckCount(world.empty() ? "" : "world", used + amount, share, things,
                                    "max-token-percent"));
  }
  used += amount;
  drawn_[{pool, scope}] += amount;
  return absl::OkStatus();
}

TokenQuotas::Account::~Account() {
  const std::lock_guard lock(quotas_.mutex_);
  for (const auto& [key, amount] : drawn_) {
    const auto used = quotas_.used_.find({token_, key.first, key.second});
    TAUT_ASSERT(used != quotas_.used_.end() && used->second >= amount);
    used->second -= amount;
    if (used->second == 0) quotas_.used_.erase(used);
  }
}

}  // namespace taut::rpc
