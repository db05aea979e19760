// Three things keep another site in the same browser out. A call needs a secret that is only in the
// page's fragment; its Origin must be the page's own; and its Host must be loopback, which stops a
// name that was made to resolve here.
#include "client/viewer/page_server.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <map>
#include <memory>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/base/errors.h"
#include "server/base/read_file.h"
#include "server/base/system_error.h"

namespace taut::viewer {
namespace {

constexpr int kIdleTimeoutSeconds = 60;    // after which a connection is closed
constexpr int kMaxHeaderBytes = 64 << 10;  // other programs' cookies for this host come along
constexpr int kMaxCallBytes = 64 << 10;
constexpr size_t kMaxAssetMib = 16;
constexpr timeval kPollTime = {.tv_usec = 100'000};
constexpr char kPolicy[] =
    "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors "
    "'none'";

struct Response {
  int code = HTTP_OK;
  std::string body;
  const char* type = "text/plain; charset=utf-8";
};

using Assets = std::map<std::string, Response, std::less<>>;

absl::StatusOr<Assets> LoadAssets() {
  const std::filesystem::path directory =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() /
      "share/taut/viewer";
  Assets assets;
  for (const auto& [name, type] : {std::pair("index.html", "text/html; charset=utf-8"),
                                   {"viewer.css", "text/css"},
                                   {"viewer.js", "text/javascript"}}) {
    absl::StatusOr<std::string> text = taut::ReadFile(directory / name, "a page", kMaxAssetMib);
    if (!text.ok()) {
      return absl::FailedPreconditionError(
          absl::StrCat("this taut was built or installed without the viewer's page (",
                       (directory / name).string(), ": ", text.status().message(), ")"));
    }
    assets[absl::StrCat("/", name)] = {HTTP_OK, *std::move(text), type};
  }
  assets["/"] = assets["/index.html"];
  return assets;
}

// Its time does not tell where they differ.
bool IsSameSecret(absl::string_view a, absl::string_view b) {
  if (a.size() != b.size()) return false;
  unsigned difference = 0;
  for (size_t i = 0; i < a.size(); ++i) difference |= a[i] ^ b[i];
  return difference == 0;
}

class Site {
 public:
  Site(Controls& controls, Assets assets, std::string secret)
      : controls_(controls), assets_(std::move(assets)), secret_(std::move(secret)) {}

  static void Serve(evhttp_request* request, void* site) {
    const Response response = static_cast<Site*>(site)->Respond(request);
    evkeyvalq* headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", response.type);
    evhttp_add_header(headers, "Content-Security-Policy", kPolicy);
    evhttp_add_header(headers, "Cross-Origin-Opener-Policy", "same-origin");
    evhttp_add_header(headers, "Cross-Origin-Resource-Policy", "same-origin");
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    evhttp_add_header(headers, "Cache-Control", "no-store");
    evbuffer_add(evhttp_request_get_output_buffer(request), response.body.data(),
                 response.body.size());
    evhttp_send_reply(request, response.code, nullptr, nullptr);
  }

 private:
  Response Respond(evhttp_request* request) {
    const auto header = [&](const char* name) -> absl::string_view {
      const char* value = evhttp_find_header(evhttp_request_get_input_headers(request), name);
      return value == nullptr ? "" : value;
    };
    // Any port will do, since a tunnel may have its own.
    const absl::string_view host = header("Host");
    const absl::string_view name = host.substr(0, host.find(':'));
    if (name != "127.0.0.1" && name != "localhost")
      return {403, "the host must be 127.0.0.1 or localhost"};

    const char* whole_path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    absl::string_view path = whole_path == nullptr ? "" : whole_path;
    if (evhttp_request_get_command(request) == EVHTTP_REQ_GET) {
      const auto asset = assets_.find(std::string(path));
      return asset != assets_.end() ? asset->second
                                    : Response{HTTP_NOTFOUND, "there is no such page"};
    }
    if (!header("Origin").empty() && header("Origin") != absl::StrCat("http://", host)) {
      return {403, "only the viewer's own page may call it"};
    }
    if (!IsSameSecret(header("Authorization"), "Bearer " + secret_)) {
      return {403, "Open the whole address that taut view printed, with the part after #."};
    }
    if (!absl::ConsumePrefix(&path, "/api/")) return {HTTP_NOTFOUND, "calls are under /api/"};

    evbuffer* input = evhttp_request_get_input_buffer(request);
    std::string body(evbuffer_get_length(input), '\0');
    evbuffer_remove(input, body.data(), body.size());
    absl::StatusOr<std::string> packet = controls_.Call(path, body);
    if (!packet.ok()) return {HTTP_BADREQUEST, std::string(packet.status().message())};
    return {HTTP_OK, *std::move(packet), "application/octet-stream"};
  }

  Controls& controls_;
  const Assets assets_;
  const std::string secret_;
};

absl::StatusOr<uint16_t> Listen(evhttp* http, uint16_t port) {
  evhttp_bound_socket* bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", port);
  if (bound == nullptr) return SystemError(absl::StrCat("cannot listen on 127.0.0.1:", port));
  const int socket = evhttp_bound_socket_get_fd(bound);
  const int on = 1;  // connections inherit it, so the end of a frame does not wait
  sockaddr_in own{};
  socklen_t size = sizeof(own);
  if (setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) != 0 ||
      getsockname(socket, reinterpret_cast<sockaddr*>(&own), &size) != 0) {
    return SystemError("cannot set up the page's socket");
  }
  return ntohs(own.sin_port);
}

}  // namespace

absl::Status ServePage(Controls& controls, const PageOptions& options) {
  absl::StatusOr<Assets> assets = LoadAssets();
  TAUT_RETURN_IF_ERROR(assets.status());
  std::array<char, 16> random{};
  if (getentropy(random.data(), random.size()) != 0) return SystemError("cannot make a secret");
  const std::string secret = absl::BytesToHexString({random.data(), random.size()});
  Site site(controls, *std::move(assets), secret);

  const std::unique_ptr<event_base, decltype(&event_base_free)> base(event_base_new(),
                                                                     event_base_free);
  const std::unique_ptr<evhttp, decltype(&evhttp_free)> http(
      base ? evhttp_new(base.get()) : nullptr, evhttp_free);
  if (!http) return SystemError("cannot start the page's server");
  evhttp_set_timeout(http.get(), kIdleTimeoutSeconds);
  evhttp_set_max_headers_size(http.get(), kMaxHeaderBytes);
  evhttp_set_max_body_size(http.get(), kMaxCallBytes);
  evhttp_set_allowed_methods(http.get(), EVHTTP_REQ_GET | EVHTTP_REQ_POST);
  evhttp_set_gencb(http.get(), Site::Serve, &site);
  const absl::StatusOr<uint16_t> port = Listen(http.get(), options.port);
  TAUT_RETURN_IF_ERROR(port.status());

  options.announce(absl::StrCat("http://127.0.0.1:", *port, "/#", secret));
  while (!options.should_stop()) {
    event_base_loopexit(base.get(), &kPollTime);
    if (event_base_dispatch(base.get()) < 0) return SystemError("the page's server failed");
    controls.NoticeSilence();
  }
  return absl::OkStatus();
}

}  // namespace taut::viewer
