// Every method that needs a token: who may call it, and what serves it.
#ifndef TAUT_SERVER_RPC_METHODS_H_
#define TAUT_SERVER_RPC_METHODS_H_

#include <memory>
#include <string>
#include <vector>

#include "server/host/host.h"
#include "server/rpc/interceptor.h"

namespace taut::rpc {

class Stream;

struct Method {
  std::string name;  // "Step"
  std::string path;  // "/taut.v1.WorldService/Step"
  MethodPolicy policy;
  std::shared_ptr<Stream> (*serve)(host::Host& host) = nullptr;
};

// A method that is not here is not served at all.
std::vector<Method> ListMethods();

}  // namespace taut::rpc

#endif  // TAUT_SERVER_RPC_METHODS_H_
