# Preloaded into every process of a trial. It allocates nothing and shows only the C library's names.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(stoker_sandbox MODULE ${sources})
target_include_directories(stoker_sandbox PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(stoker_sandbox PRIVATE -fno-exceptions -fno-rtti -U_FORTIFY_SOURCE)
target_link_libraries(stoker_sandbox PRIVATE ${CMAKE_DL_LIBS})
target_link_options(stoker_sandbox PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections
                    LINKER:--exclude-libs,ALL)
install(TARGETS stoker_sandbox DESTINATION ${STOKER_PRIVATE_DIR})
