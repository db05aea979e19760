// What the page is sent: the length of a JSON header, the header, and then arrays of 4-byte
// numbers. The header's "arrays" gives the place and the length of each, counted in numbers.
#ifndef TAUT_CLIENT_VIEWER_PACKET_H_
#define TAUT_CLIENT_VIEWER_PACKET_H_

#include <bit>
#include <cstdint>
#include <string>

#include "client/json/json.h"

namespace taut::viewer {

using client::Json;

class Packet {
 public:
  static_assert(std::endian::native == std::endian::little);

  template <typename Numbers>
  void Add(const std::string& name, const Numbers& numbers) {
    static_assert(sizeof(*numbers.data()) == kWord);
    arrays_[name] = {bulk_.size() / kWord, numbers.size()};
    if (numbers.empty()) return;
    bulk_.append(reinterpret_cast<const char*>(numbers.data()), numbers.size() * kWord);
  }

  std::string Finish(Json header) const {
    header["arrays"] = arrays_;
    std::string text = client::Dump(header);
    text.resize((text.size() + kWord - 1) / kWord * kWord, ' ');
    const auto length = static_cast<uint32_t>(text.size());
    return std::string(reinterpret_cast<const char*>(&length), kWord) + text + bulk_;
  }

 private:
  static constexpr size_t kWord = 4;

  Json arrays_ = Json::object();
  std::string bulk_;
};

}  // namespace taut::viewer

#endif  // TAUT_CLIENT_VIEWER_PACKET_H_
