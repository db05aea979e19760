#include "server/telemetry/status_server.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netinet/in.h>
#include <openssl/ssl.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/base/system_error.h"

namespace taut::telemetry {
namespace {

constexpr int kIdleTimeoutSeconds = 10;  // after which a connection is closed
constexpr int kMaxHeaderBytes = 8 << 10;
constexpr timeval kAcceptPause = {.tv_sec = 1};

struct Reply {
  int code = HTTP_OK;
  std::string text;
};

// When the process has run out of descriptors, the listener would otherwise spin.
void PauseAccepting(evconnlistener* listener, void* /*http*/) {
  const auto resume = [](int, short, void* paused) {
    evconnlistener_enable(static_cast<evconnlistener*>(paused));
  };
  if (event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, resume, listener,
                      &kAcceptPause) == 0) {
    evconnlistener_disable(listener);
  }
}

}  // namespace

class StatusServer::Loop {
 public:
  explicit Loop(StatusOptions options) : options_(std::move(options)) {}

  ~Loop() {
    if (thread_.joinable()) {
      eventfd_write(stop_, 1);
      thread_.join();
    }
    if (http_ != nullptr) evhttp_free(http_);
    if (base_ != nullptr) event_base_free(base_);
    if (stop_ >= 0) close(stop_);
  }

  absl::Status Start() {
    event_set_log_callback([](int, const char*) {});  // its lines would not be records
    stop_ = eventfd(0, EFD_CLOEXEC);
    base_ = event_base_new();
    if (base_ != nullptr) http_ = evhttp_new(base_);
    const auto stop = [](int, short, void* base) {
      event_base_loopbreak(static_cast<event_base*>(base));
    };
    if (stop_ < 0 || http_ == nullptr ||
        event_base_once(base_, stop_, EV_READ, stop, base_, nullptr) != 0) {
      return SystemError("cannot start");
    }
    evhttp_set_timeout(http_, kIdleTimeoutSeconds);
    evhttp_set_max_headers_size(http_, kMaxHeaderBytes);
    evhttp_set_max_body_size(http_, 0);
    evhttp_set_allowed_methods(http_, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_gencb(http_, Serve, this);
    if (options_.identity != nullptr) evhttp_set_bevcb(http_, StartTls, this);
    if (absl::Status status = Listen(); !status.ok()) return status;
    thread_ = std::thread([this] { event_base_dispatch(base_); });
    return absl::OkStatus();
  }

  int port() const { return options_.port; }

 private:
  absl::Status Listen() {
    const std::string ip(absl::StripSuffix(absl::StripPrefix(options_.ip, "["), "]"));
    evhttp_bound_socket* bound = evhttp_bind_socket_with_handle(http_, ip.c_str(), options_.port);
    // [::] takes IPv4 too, and so stands for 0.0.0.0 where the kernel has no IPv6.
    if (bound == nullptr && ip == "::" && errno == EAFNOSUPPORT) {
      bound = evhttp_bind_socket_with_handle(http_, "0.0.0.0", options_.port);
    }
    sockaddr_in6 own{};  // the port is at the same place in both families
    socklen_t size = sizeof(own);
    if (bound == nullptr || getsockname(evhttp_bound_socket_get_fd(bound),
                                        reinterpret_cast<sockaddr*>(&own), &size) != 0) {
      return SystemError("cannot listen");
    }
    options_.port = ntohs(own.sin6_port);
    evconnlistener_set_error_cb(evhttp_bound_socket_get_listener(bound), PauseAccepting);
    return absl::OkStatus();
  }

  static bufferevent* StartTls(event_base* base, void* loop) {
    SSL* session = SSL_new(static_cast<Loop*>(loop)->options_.identity->Get()->context.get());
    if (session == nullptr) return nullptr;
    return bufferevent_openssl_socket_new(base, -1, session, BUFFEREVENT_SSL_ACCEPTING,
                                          BEV_OPT_CLOSE_ON_FREE);
  }

  static void Serve(evhttp_request* request, void* loop) {
    const Reply reply = static_cast<Loop*>(loop)->Answer(request);
    evkeyvalq* headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    if (reply.code == 401) evhttp_add_header(headers, "WWW-Authenticate", "Bearer");
    // So no connection holds more than one reply, or outlives the certificate that it came with.
    evhttp_add_header(headers, "Connection", "close");
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD) {
      evbuffer_add(evhttp_request_get_output_buffer(request), reply.text.data(), reply.text.size());
    }
    evhttp_send_reply(request, reply.code, nullptr, nullptr);
  }

  Reply Answer(evhttp_request* request) const {
    const char* given = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    const absl::string_view path = given == nullptr ? "" : given;
    if (path == "/healthz") return {HTTP_OK, "alive\n"};
    if (path != "/readyz" && path != "/metrics") {
      return {HTTP_NOTFOUND, "there are /metrics, /readyz and /healthz\n"};
    }
    const Phase phase = options_.phase();
    if (phase == Phase::kStarting) return {HTTP_SERVUNAVAIL, "starting\n"};
    if (path == "/metrics") return Scrape(request);
    return phase == Phase::kReady ? Reply{HTTP_OK, "ready\n"}
                                  : Reply{HTTP_SERVUNAVAIL, "draining\n"};
  }

  // The metrics name every world. The probes are open to all, since a kubelet has no credentials.
  Reply Scrape(evhttp_request* request) const {
    if (options_.identity != nullptr) {
      // libevent falls back to plain text if StartTls fails.
      const SSL* session = bufferevent_openssl_get_ssl(
          evhttp_connection_get_bufferevent(evhttp_request_get_connection(request)));
      if (session == nullptr) return {403, "the metrics need TLS\n"};
      if (!options_.identity->Get()->client_authorities.empty() &&
          SSL_get0_peer_certificate(session) == nullptr) {
        return {403, "the metrics need a client certificate\n"};
      }
    }
    if (options_.authenticator != nullptr) {
      const char* header =
          evhttp_find_header(evhttp_request_get_input_headers(request), "Authorization");
      const auto session =
          options_.authenticator->Admit(header == nullptr ? "" : header, [](auto&) {});
      if (!session.ok()) return {401, absl::StrCat(session.status().message(), "\n")};
      if (!(*session)->principal()->MayEverywhere(access::Role::kRead)) {
        return {403, "the metrics need a token with read:*\n"};
      }
    }
    return {HTTP_OK, options_.metrics()};
  }

  StatusOptions options_;
  int stop_ = -1;
  event_base* base_ = nullptr;
  evhttp* http_ = nullptr;
  std::thread thread_;
};

absl::StatusOr<std::unique_ptr<StatusServer>> StatusServer::Start(StatusOptions options) {
  auto loop = std::make_unique<Loop>(std::move(options));
  if (absl::Status status = loop->Start(); !status.ok()) return status;
  return std::unique_ptr<StatusServer>(new StatusServer(std::move(loop)));
}

StatusServer::StatusServer(std::unique_ptr<Loop> loop) : loop_(std::move(loop)) {}
StatusServer::~StatusServer() = default;

int StatusServer::port() const { return loop_->port(); }

}  // namespace taut::telemetry
