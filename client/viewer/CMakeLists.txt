find_package(Eigen3 CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(viewer_libevent REQUIRED IMPORTED_TARGET GLOBAL libevent_core libevent_extra)

target_sources(taut PRIVATE
  controls.cc
  frames.cc
  live_source.cc
  mouse_joint.cc
  page_server.cc
  recorded_source.cc
  world_view.cc)
target_link_libraries(taut PRIVATE Eigen3::Eigen PkgConfig::viewer_libevent)

if(NOT TAUT_BUILD_VIEWER)
  return()
endif()

# npm works on a copy, so that its packages stay out of the sources.
find_program(NPM npm REQUIRED)
set(page ${CMAKE_CURRENT_SOURCE_DIR}/page)
set(copy ${PROJECT_BINARY_DIR}/viewer)
set(assets ${PROJECT_BINARY_DIR}/share/taut/viewer)
file(MAKE_DIRECTORY ${copy} ${assets})
file(GLOB scripts CONFIGURE_DEPENDS ${page}/src/*.ts)

add_custom_command(OUTPUT ${copy}/node_modules/.package-lock.json
  COMMAND ${CMAKE_COMMAND} -E copy ${page}/package.json ${page}/package-lock.json .
  COMMAND ${NPM} ci --ignore-scripts --no-audit --no-fund --loglevel=error
  DEPENDS ${page}/package.json ${page}/package-lock.json
  WORKING_DIRECTORY ${copy}
  COMMENT "Installing the viewer's packages"
  VERBATIM)
add_custom_command(OUTPUT ${assets}/viewer.js
  COMMAND ${CMAKE_COMMAND} -E rm -rf src
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${page}/src src
  COMMAND ${CMAKE_COMMAND} -E copy ${page}/tsconfig.json .
  COMMAND ${CMAKE_COMMAND} -E copy ${page}/index.html ${page}/viewer.css ${assets}
  COMMAND ${CMAKE_COMMAND} -E copy node_modules/three/LICENSE ${assets}/three.LICENSE
  COMMAND node_modules/.bin/esbuild src/main.ts --bundle --minify --format=esm --log-level=warning
          --outfile=${assets}/viewer.js
  DEPENDS ${copy}/node_modules/.package-lock.json ${scripts} ${page}/index.html ${page}/viewer.css
          ${page}/tsconfig.json
  WORKING_DIRECTORY ${copy}
  COMMENT "Bundling the viewer's page"
  VERBATIM)
add_custom_target(viewer_page DEPENDS ${assets}/viewer.js)
add_dependencies(taut viewer_page)
