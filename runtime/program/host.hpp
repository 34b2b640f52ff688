// The runtime's answers to the compiler: data files, and the values of constants.
#pragma once

#include "compiler/host.hpp"

#include <filesystem>
#include <map>

namespace bip {

class Discretiser;

// Files are read once, so a host serves one version of them.
class RuntimeHost : public Host {
public:
    explicit RuntimeHost(std::filesystem::path folder = {});

    Result<DataFile> read(const std::string& path) override;
    // `read(path)` then gives this, and opens no file.
    void provide(const std::string& path, DataFile file) { files_.insert_or_assign(path, std::move(file)); }
    // A field gives its values on the grid where it would be saved.
    Result<Array> value(const NodeRef& node) override;

private:
    std::filesystem::path folder_;
    std::map<std::string, Result<DataFile>> files_;
    std::shared_ptr<Discretiser> constants_;
};

} // namespace bip
