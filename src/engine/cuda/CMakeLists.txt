# The GPU back end, in the parts that the tests combine.
#   gpu_common      what is the same for any driver, and the self-test's probes
#   gpu_absent      what a build without CUDA has in place of all the rest
#   gpu_on_host     the kernels, compiled for the host, for the tests' simulated driver
#   gpu_nvidia      the kernels for the GPU, and NVIDIA's driver; only if CUDA is found

set(engine_folder ${PROJECT_SOURCE_DIR}/src/engine)
file(GLOB common_sources CONFIGURE_DEPENDS *.cpp ${engine_folder}/placement/probes/*.cpp)
file(GLOB absent_sources CONFIGURE_DEPENDS ${engine_folder}/*/absent/*.cpp)
file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/*.cu)

add_library(gpu_common OBJECT ${common_sources})
add_library(gpu_absent OBJECT ${absent_sources})
add_library(gpu_on_host OBJECT ${kernel_sources})
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX)
target_compile_options(gpu_on_host PRIVATE -O1 -x c++)
foreach(part gpu_common gpu_absent gpu_on_host)
  target_include_directories(${part} PRIVATE ${engine_folder})
  target_compile_options(${part} PRIVATE ${warnings})
  # So that the R package can be linked with the simulated GPU.
  set_target_properties(${part} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endforeach()

execute_process(COMMAND sh ${PROJECT_SOURCE_DIR}/tools/find-cuda.sh RESULT_VARIABLE is_missing
                OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE)
if(is_missing)
  message(STATUS "Building without CUDA: ${found}")
  return()
endif()
string(REPLACE "\n" ";" found "${found}")
list(POP_FRONT found nvcc runtime_libraries include_folders cublas_libraries cudnn_libraries
     nccl_libraries versions)
separate_arguments(include_folders UNIX_COMMAND "${include_folders}")
message(STATUS "Building with ${versions}")

# CMake's own support for CUDA is older than CUDA 13 on many systems, so nvcc is called directly.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS nvcc-flags.txt)
file(READ nvcc-flags.txt nvcc_flags)
separate_arguments(nvcc_flags UNIX_COMMAND "${nvcc_flags}")
execute_process(COMMAND sh ${PROJECT_SOURCE_DIR}/tools/cuda-targets.sh ${nvcc}
                OUTPUT_VARIABLE architectures COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(architectures UNIX_COMMAND "${architectures}")
message(STATUS "Compiling for compute capabilities ${architectures}, and PTX for later ones")
foreach(architecture ${architectures})
  list(APPEND nvcc_flags -gencode arch=compute_${architecture},code=sm_${architecture}
       -gencode arch=compute_${architecture},code=compute_${architecture})
endforeach()
list(APPEND nvcc_flags -Xcompiler -Wall,-Wextra)
if(TENTERHOOK_WERROR)
  list(APPEND nvcc_flags --Werror all-warnings)
endif()
set(device_unit ${CMAKE_CURRENT_BINARY_DIR}/kernels.cu)
set(device_object ${device_unit}.o)
set(includes ${kernel_sources} ${CMAKE_CURRENT_SOURCE_DIR}/nvidia/sort.cu)
list(TRANSFORM includes REPLACE .+ "#include \"\\0\"\n")
list(JOIN includes "" includes)
file(CONFIGURE OUTPUT ${device_unit} CONTENT ${includes})
add_custom_command(
  OUTPUT ${device_object} DEPENDS ${device_unit} DEPFILE ${device_object}.d VERBATIM
  COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${nvcc} ${nvcc_flags} -I${engine_folder}
          -MMD -MF ${device_object}.d -c ${device_unit} -o ${device_object})

file(GLOB nvidia_sources CONFIGURE_DEPENDS nvidia/*.cpp)
add_library(gpu_nvidia STATIC ${nvidia_sources} ${device_object})
target_include_directories(gpu_nvidia SYSTEM PUBLIC ${include_folders})
target_compile_definitions(gpu_nvidia PRIVATE TENTERHOOK_CUBLAS_LIBRARIES="${cublas_libraries}"
                                              TENTERHOOK_CUDNN_LIBRARIES="${cudnn_libraries}"
                                              TENTERHOOK_NCCL_LIBRARIES="${nccl_libraries}")
target_compile_options(gpu_nvidia PRIVATE ${warnings})
target_link_libraries(gpu_nvidia PUBLIC engine ${runtime_libraries}/libcudart_static.a rt)
