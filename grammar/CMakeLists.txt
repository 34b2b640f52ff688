find_package(pegtl 3.2 REQUIRED CONFIG)

bip_library(bip_grammar)
target_link_libraries(bip_grammar PRIVATE taocpp::pegtl)
