# scripts/check-packages builds these outside the checkout. This only gives clang-tidy their commands.
add_library(consumer_sources OBJECT EXCLUDE_FROM_ALL consumer/local.cc consumer/remote.cc)
target_link_libraries(consumer_sources PRIVATE taut::client taut::simulation)
