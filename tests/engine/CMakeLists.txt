find_package(GTest REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp support/*.cpp)
add_executable(engine_tests ${test_sources})
target_include_directories(engine_tests PRIVATE .)
target_link_libraries(engine_tests PRIVATE engine GTest::gtest GTest::gtest_main)
target_compile_definitions(engine_tests PRIVATE TENTERHOOK_FIXTURES="${PROJECT_SOURCE_DIR}/inst/extdata")
# Unoptimised tests compile twice as fast; the engine that they test stays optimised.
target_compile_options(engine_tests PRIVATE -O0)
# This file passes 64-byte vectors without AVX-512 on purpose.
set_source_files_properties(support/sixteen_lanes.cpp PROPERTIES COMPILE_OPTIONS "-O1;-Wno-psabi")

add_test(NAME engine_tests COMMAND engine_tests)
