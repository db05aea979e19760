#include "server/access/identity.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <ctime>
#include <vector>

#include "absl/strings/str_cat.h"

namespace taut::access {
namespace {

template <auto kFree>
struct Free {
  void operator()(auto* object) const { kFree(object); }
};
template <typename Object, auto kFree>
using Owned = std::unique_ptr<Object, Free<kFree>>;
using Certificate = Owned<X509, X509_free>;

Owned<BIO, BIO_free> Open(const std::string& pem) {
  return Owned<BIO, BIO_free>(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
}

// By default OpenSSL would ask the terminal.
int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

absl::Status Bad(absl::string_view what) {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return absl::InvalidArgumentError(reason == nullptr ? std::string(what)
                                                      : absl::StrCat(what, " (", reason, ")"));
}

// Empty unless all are whole.
std::vector<Certificate> ParseCertificates(const std::string& pem) {
  std::vector<Certificate> certificates;
  const auto source = Open(pem);
  while (X509* next = PEM_read_bio_X509(source.get(), nullptr, NoPassword, nullptr)) {
    certificates.emplace_back(next);
  }
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) return {};
  ERR_clear_error();
  return certificates;
}

absl::Status TrustClients(const std::string& pem, SSL_CTX* context) {
  const std::vector<Certificate> authorities = ParseCertificates(pem);
  if (authorities.empty()) return Bad("the client CA file does not hold certificates in PEM");
  for (const Certificate& authority : authorities) {
    if (X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority.get()) != 1) {
      return Bad("a client CA cannot be used");
    }
  }
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Identity>> Identity::Make(std::string certificates,
                                                               std::string key,
                                                               std::string client_authorities) {
  ERR_clear_error();
  const std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (context == nullptr) return Bad("OpenSSL cannot start");
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context.get(), 0);

  const std::vector<Certificate> chain = ParseCertificates(certificates);
  if (chain.empty()) return Bad("the certificate file does not hold certificates in PEM");
  bool usable = SSL_CTX_use_certificate(context.get(), chain[0].get()) == 1;
  for (size_t i = 1; i < chain.size(); ++i) {
    usable = usable && SSL_CTX_add1_chain_cert(context.get(), chain[i].get()) == 1;
  }
  std::tm expiry{};
  if (!usable || ASN1_TIME_to_tm(X509_get0_notAfter(chain[0].get()), &expiry) != 1) {
    return Bad("the certificate cannot be used");
  }

  const Owned<EVP_PKEY, EVP_PKEY_free> secret(
      PEM_read_bio_PrivateKey(Open(key).get(), nullptr, NoPassword, nullptr));
  if (secret == nullptr) return Bad("the key file does not hold an unencrypted private key in PEM");
  if (X509_check_private_key(chain[0].get(), secret.get()) != 1 ||
      SSL_CTX_use_PrivateKey(context.get(), secret.get()) != 1) {
    return Bad("the key is not that of the first certificate");
  }
  if (!client_authorities.empty()) {
    absl::Status status = TrustClients(client_authorities, context.get());
    if (!status.ok()) return status;
  }
  return std::make_shared<const Identity>(
      Identity{std::move(certificates), std::move(key), std::move(client_authorities),
               absl::FromTM(expiry, absl::UTCTimeZone()), context});
}

}  // namespace taut::access
