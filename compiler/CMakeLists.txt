pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

bip_library(bip_compiler)
target_link_libraries(bip_compiler
  PUBLIC bip_grammar
  PRIVATE Boost::headers Eigen3::Eigen nlohmann_json::nlohmann_json PkgConfig::xxhash)
target_link_libraries(bip_dependencies INTERFACE PkgConfig::xxhash)
