set(topics authoring batch body changes character command constraint constraint_parts
           constraint_state draw drives feel group history joints machines math player query read
           scene settings shape single_constraints step transfer upload vehicle volume watch world
           world_service)
list(TRANSFORM topics REPLACE "(.+)" "taut/v1/\\1.proto" OUTPUT_VARIABLE files)

# The messages alone, for code that must not depend on gRPC.
taut_proto_library(taut_proto ROOT ${CMAKE_CURRENT_SOURCE_DIR} FILES ${files})
add_library(taut::proto ALIAS taut_proto)

# What saves, journals, recordings and packets are made of. No client needs these.
taut_proto_library(taut_store_proto ROOT ${CMAKE_CURRENT_SOURCE_DIR}
                   FILES taut/store/v1/journal.proto taut/store/v1/packet.proto
                         taut/store/v1/recording.proto taut/store/v1/save.proto)
target_link_libraries(taut_store_proto PUBLIC taut_proto)

if(NOT TAUT_BUILD_SERVICE)
  return()
endif()

taut_proto_library(taut_grpc GRPC ROOT ${CMAKE_CURRENT_SOURCE_DIR}
                   FILES taut/v1/world_service.proto)
target_link_libraries(taut_grpc PUBLIC taut_proto)
add_library(taut::grpc ALIAS taut_grpc)

# Standard messages that the server sends, from Debian's grpc-proto and
# golang-github-gogo-googleapis-dev. Clients do not link them, so they can bring their own.
find_path(TAUT_GRPC_PROTO_DIR grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
find_path(TAUT_GOOGLEAPIS_DIR google/rpc/error_details.proto
          PATHS /usr/share/gocode/src/github.com/gogo/googleapis REQUIRED)
taut_proto_library(taut_error_details ROOT ${TAUT_GOOGLEAPIS_DIR}
                   FILES google/rpc/error_details.proto google/rpc/status.proto)
# Reflection describes the health service only if its messages are linked, and no code names them.
taut_proto_library(taut_health TYPE OBJECT ROOT ${TAUT_GRPC_PROTO_DIR}
                   FILES grpc/health/v1/health.proto)
