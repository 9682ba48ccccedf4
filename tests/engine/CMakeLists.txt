if(TENTERHOOK_GTEST_SOURCE)
  set(BUILD_GMOCK OFF CACHE BOOL "")
  add_subdirectory(${TENTERHOOK_GTEST_SOURCE} googletest EXCLUDE_FROM_ALL)
  target_compile_options(gtest PRIVATE -O0)
else()
  find_package(GTest REQUIRED)
endif()

add_library(test_settings INTERFACE)
target_include_directories(test_settings INTERFACE .)
target_link_libraries(test_settings INTERFACE engine GTest::gtest GTest::gtest_main)
target_compile_definitions(test_settings
                           INTERFACE TENTERHOOK_FIXTURES="${PROJECT_SOURCE_DIR}/inst/extdata")
# Unoptimised tests compile twice as fast; the engine that they test stays optimised.
target_compile_options(test_settings INTERFACE -O0)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support_sources EXCLUDE REGEX allocation_counter)
# This file passes 64-byte vectors without AVX-512 on purpose.
set_source_files_properties(support/sixteen_lanes.cpp PROPERTIES COMPILE_OPTIONS "-O1;-Wno-psabi")

add_library(shared_tests OBJECT ${support_sources})
target_link_libraries(shared_tests PRIVATE test_settings)
add_executable(engine_tests support/allocation_counter.cpp)
target_link_libraries(engine_tests PRIVATE shared_tests test_settings)
add_test(NAME engine_tests COMMAND engine_tests)

# Only Linux has a GPU back end, and a build for another machine is a check of the CPU's.
if(CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  list(FILTER test_sources EXCLUDE REGEX simulated_gpu)
  target_sources(engine_tests PRIVATE ${test_sources})
  target_link_libraries(engine_tests PRIVATE gpu_absent)
  return()
endif()

# The tests in gpu/ go into both programs: engine_tests runs them on the simulated GPU, and
# gpu_tests on a real one.
file(GLOB gpu_sources CONFIGURE_DEPENDS gpu/*.cpp)
target_sources(shared_tests PRIVATE ${gpu_sources})

file(GLOB simulator_sources CONFIGURE_DEPENDS simulator/*.cpp)
add_library(gpu_simulated STATIC ${simulator_sources} $<TARGET_OBJECTS:gpu_on_host>)
set_target_properties(gpu_simulated PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(gpu_simulated PRIVATE .)
target_link_libraries(gpu_simulated PUBLIC engine)

target_compile_definitions(engine_tests PRIVATE TENTERHOOK_SIMULATED_GPU)
target_sources(engine_tests PRIVATE ${test_sources})
target_link_libraries(engine_tests PRIVATE gpu_common gpu_simulated)

if(TARGET gpu_nvidia)
  file(GLOB nvidia_sources CONFIGURE_DEPENDS nvidia/*.cpp)
  add_executable(gpu_tests ${nvidia_sources} simulator/libraries.cpp)
  target_link_libraries(gpu_tests PRIVATE shared_tests test_settings gpu_common gpu_nvidia)
  add_test(NAME gpu_tests COMMAND gpu_tests)
endif()
