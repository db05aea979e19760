# A user's project in C. scripts/check-ports adds manual.c, from docs/c.md, and play.c.
cmake_minimum_required(VERSION 3.25)
project(c_consumer LANGUAGES C)

find_package(taut-c 0.1 REQUIRED)
add_executable(manual manual.c)
target_link_libraries(manual PRIVATE taut::c)
add_executable(play play.c)
target_link_libraries(play PRIVATE taut::c)
