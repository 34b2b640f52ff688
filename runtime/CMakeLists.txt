bip_library(bip_runtime)
target_compile_options(bip_runtime PRIVATE $<$<CONFIG:Release>:-O3>)
target_link_libraries(bip_runtime
  PUBLIC bip_compiler Threads::Threads
  PRIVATE Boost::headers Eigen3::Eigen nlohmann_json::nlohmann_json)
