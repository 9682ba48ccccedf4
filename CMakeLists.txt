# Builds and tests the engine alone, with no R. `R CMD INSTALL` does not use this file.
cmake_minimum_required(VERSION 3.20)
project(tenterhook LANGUAGES CXX)

option(CMAKE_UNITY_BUILD "Compile each target as one unit, rather than file by file" ON)
option(TENTERHOOK_WERROR "Treat warnings outside the tests as errors" OFF)
option(TENTERHOOK_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(TENTERHOOK_KERNEL_BENCH "Build the comparison with OpenBLAS and oneDNN 2, for x86" OFF)
set(TENTERHOOK_BRIDGE_INCLUDES "" CACHE STRING "R's include folder, to check the bridge")
set(TENTERHOOK_GTEST_SOURCE "" CACHE PATH "GoogleTest's source, if no library suits the compiler")

set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  # The optimisation that R uses, so that tests and timings see the code that users run.
  add_compile_options(-O2 -DNDEBUG)
endif()
if(TENTERHOOK_SANITIZE)
  add_compile_options(-g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
  add_compile_definitions(TENTERHOOK_SANITIZE)
endif()

if(MINGW)
  # As in src/Makevars.win.
  add_compile_options(-Wa,-muse-unaligned-vector-move)
  add_compile_definitions(NOMINMAX TENTERHOOK_UNALIGNED_MOVES)
endif()

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Iconv REQUIRED)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
find_path(EIGEN_INCLUDE_DIR Eigen/Core PATH_SUFFIXES eigen3
          DOC "The system's Eigen, or RcppEigen's include folder")

# The units are those of src/units.mk. A source that is in no group is compiled alone.
file(GLOB engine_sources CONFIGURE_DEPENDS src/engine/*.cpp src/engine/cpu/simd/*.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/engine/units.txt)
file(STRINGS src/engine/units.txt units)
list(REMOVE_ITEM units cuda)
foreach(unit ${units})
  string(REPLACE + ";" patterns ${unit})
  list(TRANSFORM patterns REPLACE .+ "src/engine/\\0/*.cpp")
  file(GLOB unit_sources CONFIGURE_DEPENDS ${patterns})
  set_source_files_properties(${unit_sources} PROPERTIES UNITY_GROUP ${unit})
  list(APPEND engine_sources ${unit_sources})
endforeach()

add_library(engine STATIC ${engine_sources})
set_target_properties(engine PROPERTIES UNITY_BUILD_MODE GROUP)
target_include_directories(engine PUBLIC src/engine)
if(EIGEN_INCLUDE_DIR)
  target_include_directories(engine SYSTEM PRIVATE ${EIGEN_INCLUDE_DIR})
else()
  message(STATUS "Building without Eigen: portable and float64 products are plain loops")
  target_compile_definitions(engine PRIVATE TENTERHOOK_WITHOUT_EIGEN)
endif()
target_link_libraries(engine PUBLIC Threads::Threads ZLIB::ZLIB Iconv::Iconv ${CMAKE_DL_LIBS})
if(MPI_CXX_FOUND)
  # This compiles the calls of MPI for their warnings. Only the R tests make them.
  list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_flags)
  list(APPEND mpi_flags -DTENTERHOOK_MPI_FOLDER="" -DTENTERHOOK_MPI_LIBRARY="")
  set_source_files_properties(src/engine/distribute/mpi.cpp PROPERTIES
                              COMPILE_OPTIONS "${mpi_flags}")
endif()
set(warnings -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${TENTERHOOK_WERROR}>:-Werror>)
target_compile_options(engine PRIVATE ${warnings})

add_subdirectory(src/engine/cuda)

if(TARGET gpu_nvidia)
  add_executable(gpu_bench bench/gpu.cpp bench/models.cpp)
  target_compile_options(gpu_bench PRIVATE ${warnings})
  target_link_libraries(gpu_bench PRIVATE gpu_common gpu_nvidia)
endif()

add_executable(steps_bench EXCLUDE_FROM_ALL bench/steps.cpp bench/models.cpp)
target_compile_options(steps_bench PRIVATE ${warnings})
target_link_libraries(steps_bench PRIVATE gpu_absent engine)

if(TENTERHOOK_KERNEL_BENCH)
  add_executable(kernel_bench bench/kernels/libraries.cpp bench/kernels/main.cpp
                              bench/kernels/timing.cpp)
  target_compile_options(kernel_bench PRIVATE ${warnings})
  target_link_libraries(kernel_bench PRIVATE gpu_absent engine openblas dnnl)
endif()

# R allows no warning flags in a package, so the bridge is also compiled here, to be checked.
if(TENTERHOOK_BRIDGE_INCLUDES)
  file(GLOB bridge_sources CONFIGURE_DEPENDS src/*.cpp src/bridge/*/*.cpp)
  add_library(bridge OBJECT ${bridge_sources})
  target_include_directories(bridge PRIVATE src src/engine)
  target_include_directories(bridge SYSTEM PRIVATE ${TENTERHOOK_BRIDGE_INCLUDES})
  target_compile_options(bridge PRIVATE -O0 ${warnings})
endif()

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests/engine)
endif()
