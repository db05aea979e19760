add_library(taut_shapes STATIC cooker.cc shape_store.cc)
taut_warnings(taut_shapes)
taut_quick_build(taut_shapes)
target_link_libraries(taut_shapes PUBLIC taut::simulation taut_runtime)
