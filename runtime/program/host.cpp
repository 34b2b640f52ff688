#include "runtime/program/host.hpp"

#include "runtime/data/read.hpp"
#include "runtime/equations/externals.hpp"
#include "runtime/program/discrete_model.hpp"
#include "runtime/program/discretiser.hpp"

#include <fmt/core.h>

namespace bip {

RuntimeHost::RuntimeHost(std::filesystem::path folder, std::shared_ptr<const Externals> externals)
    : folder_(std::move(folder)), externals_(std::move(externals)),
      constants_(std::make_shared<Discretiser>()) {}

RuntimeHost RuntimeHost::connected(std::filesystem::path folder, std::vector<std::string> hosts) {
    return RuntimeHost(std::move(folder), std::make_shared<const Externals>(std::move(hosts)));
}

Result<DataFile> RuntimeHost::read(const std::string& path) {
    if (!files_.contains(path))
        files_.emplace(path, read_data(folder_ / path, (folder_ / path).lexically_normal().string()));
    return files_.at(path);
}

Result<Array> RuntimeHost::value(const NodeRef& node) {
    return catching([&] {
        if (!node->type.is(Type::Kind::array) && !node->type.is(Type::Kind::field))
            fail(node->span, fmt::format("this is {}, which has no numbers to show", describe(node->type)),
                 node->type.is(Type::Kind::table) ? "choose one of its columns, as in `d.y`" : "");
        if (!node->constant())
            fail(node->span,
                 fmt::format("this depends on the unknown `{}`",
                             node->known() ? "parameter" : node->unknowns.back()),
                 "give each unknown a value, as in `--set 'u=field(D, x -> x)'`");
        const auto [variable, value] = saved_form(*constants_, {}, node);
        Shape shape = node->type.is(Type::Kind::array) ? node->type.shape : Shape::vector(value->size);
        if (variable.axes.size() == 2)
            shape = Shape::matrix(variable.axes[0].coordinates.size(), variable.axes[1].coordinates.size());
        return Array{shape, {std::from_range, value->entries}};
    });
}

} // namespace bip
