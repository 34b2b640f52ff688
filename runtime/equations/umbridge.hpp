// A client of the UM-Bridge protocol, version 1.0: JSON over HTTP.
#pragma once

#include "runtime/equations/external.hpp"

namespace bip {

// Asks the server for the model's sizes and abilities. Several input or output vectors are joined end to end.
// `config` is the text of a JSON object. Raises a Fault.
ExternalMapRef umbridge_model(const std::string& url, const std::string& name, const std::string& config,
                              std::span<const std::string> allowed_hosts);

} // namespace bip
