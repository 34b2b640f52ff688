find_package(CLI11 REQUIRED CONFIG)
pkg_check_modules(LIBEDIT REQUIRED IMPORTED_TARGET libedit)

bip_library(bip_cli)
target_compile_options(bip_cli PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(bip_cli PUBLIC bip_runtime PRIVATE nlohmann_json::nlohmann_json PkgConfig::LIBEDIT)

add_executable(bip main.cpp)
target_link_libraries(bip PRIVATE bip_cli CLI11::CLI11)
target_compile_options(bip PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(bip PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
