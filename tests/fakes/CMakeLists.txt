# Stand-ins for NVIDIA's libraries and for other hosts. None is ever installed.

function(stoker_fake target type)
  add_library(${target} ${type} ${ARGN})
  target_link_libraries(${target} PRIVATE nvidia_headers ${CMAKE_DL_LIBS} Threads::Threads)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET default)
  target_compile_options(${target} PRIVATE -O0)
endfunction()

stoker_fake(fake_cupti SHARED cupti.cpp gpu.cpp)
set_target_properties(fake_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 13)
stoker_fake(fake_nvml SHARED nvml.cpp)
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY nvml)
stoker_fake(fake_host MODULE host.cpp)

add_executable(cuda_program cuda_program.cpp)
target_link_libraries(cuda_program PRIVATE fake_cupti nvidia_headers ${CMAKE_DL_LIBS})

# It calls the recorder as a job's threads do, all at once, for ThreadSanitizer to watch.
add_executable(recorder_stress recorder_stress.cpp)
target_link_libraries(recorder_stress PRIVATE fake_cupti $<LINK_LIBRARY:WHOLE_ARCHIVE,stoker_inject>)
set_target_properties(recorder_stress PROPERTIES ENABLE_EXPORTS ON)
target_compile_options(recorder_stress PRIVATE -O0)

add_custom_target(fakes DEPENDS fake_cupti fake_nvml fake_host cuda_program)
