# libbip holds the whole program but `main`. Only bip.hpp and the command line are visible from outside.
add_library(bip_interface OBJECT)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
bip_sources(bip_interface interface 1 ${sources})
target_link_libraries(bip_interface PRIVATE bip_settings)

function(bip_shared_library name runtime folder)
  add_library(${name} SHARED)
  foreach(part bip_grammar bip_compiler ${runtime} bip_cli bip_interface)
    target_sources(${name} PRIVATE $<TARGET_OBJECTS:${part}>)
  endforeach()
  target_link_libraries(${name} PRIVATE bip_dependencies)
  if(BIP_PORTABLE)
    # libstdc++ calls helpers that an older libgcc_s lacks. The unwinder stays shared, so exceptions reach users' code.
    target_link_libraries(${name} PRIVATE -l:libstdc++.a -lgcc)
  endif()
  target_link_options(${name} PRIVATE LINKER:--as-needed,--no-undefined,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    $<$<BOOL:${BIP_PORTABLE}>:-static-libstdc++>)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME bip SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/${folder})
endfunction()

bip_shared_library(bip_library bip_runtime "")
add_library(bip::bip ALIAS bip_library)
set_target_properties(bip_library PROPERTIES EXPORT_NAME bip)
target_sources(bip_library INTERFACE FILE_SET HEADERS FILES bip.hpp)
target_compile_features(bip_library INTERFACE cxx_std_20)

# glibc's loader takes the copy for the widest vectors that the processor has.
foreach(level IN LISTS bip_levels)
  bip_shared_library(bip_library_${level} bip_runtime_${level} glibc-hwcaps/${level})
  add_dependencies(bip_library bip_library_${level})
endforeach()
