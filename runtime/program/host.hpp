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
    // Without `externals`, no `external` can be computed.
    explicit RuntimeHost(std::filesystem::path folder = {},
                         std::shared_ptr<const Externals> externals = nullptr);
    // One whose `external` maps may reach loopback and these hosts.
    static RuntimeHost connected(std::filesystem::path folder, std::vector<std::string> hosts);

    Result<DataFile> read(const std::string& path) override;
    // `read(path)` then gives this, and opens no file.
    void provide(const std::string& path, DataFile file) { files_.insert_or_assign(path, std::move(file)); }
    // A field gives its values on the grid where it would be saved.
    Result<Array> value(const NodeRef& node) override;
    std::shared_ptr<const Externals> externals() const override { return externals_; }

private:
    std::filesystem::path folder_;
    std::shared_ptr<const Externals> externals_;
    std::map<std::string, Result<DataFile>> files_;
    std::shared_ptr<Discretiser> constants_;
};

} // namespace bip
