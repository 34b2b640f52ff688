// What the compiler asks of the runtime. The compiler folds nothing: every value comes from the one
// evaluator.
#pragma once

#include "compiler/ir/node.hpp"
#include "grammar/diagnostic.hpp"

namespace bip {

class Host {
public:
    virtual ~Host() = default;

    // The path is relative to the model file.
    virtual Result<DataFile> read(const std::string& path) = 0;

    // The value of a constant array.
    virtual Result<Array> value(const NodeRef& node) = 0;

    // Each call of `external` holds these, as a `read` holds its data. Null lets nothing compute it.
    virtual std::shared_ptr<const Externals> externals() const { return nullptr; }
};

} // namespace bip
