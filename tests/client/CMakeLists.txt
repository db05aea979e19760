taut_test(client_test SOURCES scene_file_test.cc LIBRARIES taut::client taut_test_support)
