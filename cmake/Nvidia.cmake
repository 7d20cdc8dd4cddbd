# The target nvidia_headers: CUPTI's, NVTX's and NVML's. Nothing of NVIDIA's is linked or shipped;
# its libraries are opened at run time, from the user's own installation.

set(STOKER_NVIDIA_INCLUDE "" CACHE PATH "A folder with CUDA 13.2's headers, instead of fetching them")

if(NOT STOKER_NVIDIA_INCLUDE)
  set(platform linux-64)
  set(target_folder x86_64-linux)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    set(platform linux-aarch64)
    set(target_folder sbsa-linux)
  endif()
  set(prefix ${STOKER_LIBRARY_DIR}-nvidia)
  set(STOKER_NVIDIA_INCLUDE ${prefix}/targets/${target_folder}/include)
  if(NOT EXISTS ${prefix}/pins.txt)
    message(STATUS "Fetching NVIDIA's headers from conda-forge")
    execute_process(
      COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_LIST_DIR}/fetch_libraries.py --no-deps ${prefix}
              cuda-cupti-dev=13.2.23 cuda-nvml-dev=13.2.51 cuda-nvtx-dev=13.2.20
              cuda-cudart-dev_${platform}=13.2.75 cuda-crt-dev_${platform}=13.2.78
      RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR "Could not fetch NVIDIA's headers from conda-forge. "
        "Name a folder that has them in STOKER_NVIDIA_INCLUDE.")
    endif()
  endif()
endif()

add_library(nvidia_headers INTERFACE)
target_include_directories(nvidia_headers SYSTEM INTERFACE ${STOKER_NVIDIA_INCLUDE})
