# Stand-ins for NVIDIA's libraries and for other hosts. None is ever installed.

function(stoker_fake target type)
  add_library(${target} ${type} ${ARGN})
  target_link_libraries(${target} PRIVATE nvidia_headers ${CMAKE_DL_LIBS} Threads::Threads)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET default)
  target_compile_options(${target} PRIVATE -O0)
endfunction()

stoker_fake(fake_cupti SHARED cupti.cpp gpu.cpp)
set_target_properties(fake_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 13)
function(stoker_fake_nvml folder entry_bytes)
  stoker_fake(fake_${folder} SHARED nvml.cpp)
  target_compile_definitions(fake_${folder} PRIVATE FAKE_ENTRY_BYTES=${entry_bytes})
  # The benchmarks call it, and should measure the caller.
  target_compile_options(fake_${folder} PRIVATE -O1)
  set_target_properties(fake_${folder} PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                        LIBRARY_OUTPUT_DIRECTORY ${folder})
endfunction()
stoker_fake_nvml(nvml 24)
stoker_fake_nvml(nvml_old 16)
stoker_fake_nvml(nvml_wide 32)
stoker_fake(fake_driver SHARED driver.cpp)
target_link_options(fake_driver PRIVATE LINKER:-Bsymbolic)
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY driver)
stoker_fake(fake_host MODULE host.cpp)

add_executable(cuda_program cuda_program.cpp)
target_link_libraries(cuda_program PRIVATE fake_cupti nvidia_headers ${CMAKE_DL_LIBS})

# It calls the recorder as a job's threads do, all at once, for ThreadSanitizer to watch.
add_executable(recorder_stress recorder_stress.cpp)
target_link_libraries(recorder_stress PRIVATE fake_cupti $<LINK_LIBRARY:WHOLE_ARCHIVE,stoker_inject>)
set_target_properties(recorder_stress PROPERTIES ENABLE_EXPORTS ON)
target_compile_options(recorder_stress PRIVATE -O0)

add_custom_target(fakes DEPENDS fake_cupti fake_nvml fake_nvml_old fake_nvml_wide fake_driver
                  fake_host cuda_program)
