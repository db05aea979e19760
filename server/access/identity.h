#ifndef TAUT_SERVER_ACCESS_IDENTITY_H_
#define TAUT_SERVER_ACCESS_IDENTITY_H_

#include <openssl/types.h>

#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace taut::access {

// What a server needs for TLS, known to be usable.
struct Identity {
  // Each is PEM. Without `client_authorities` no client is asked for a certificate.
  static absl::StatusOr<std::shared_ptr<const Identity>> Make(std::string certificates,
                                                              std::string key,
                                                              std::string client_authorities);

  std::string certificates, key, client_authorities;
  absl::Time expiry;
  // For HTTPS. It refuses a client's certificate that it does not trust, but not the lack of one.
  std::shared_ptr<SSL_CTX> context;
};

// The identity that new connections get. Any thread may call.
class CurrentIdentity {
 public:
  std::shared_ptr<const Identity> Get() const {
    const std::lock_guard lock(mutex_);
    return identity_;
  }

  void Set(std::shared_ptr<const Identity> identity) {
    const std::lock_guard lock(mutex_);
    identity_ = std::move(identity);
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Identity> identity_;
};

}  // namespace taut::access

#endif  // TAUT_SERVER_ACCESS_IDENTITY_H_
