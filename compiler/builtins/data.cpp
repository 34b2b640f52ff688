// Where data come from.
#include "compiler/builtins/families.hpp"

namespace bip::builtins {

Family data() {
    return {
        {{.name = "read",
          .parameters = {{"path", Takes::string}},
          .manual = "A data file, by its path from the model's folder: a table if it names its columns, else "
                    "a vector or matrix.",
          .rewrite = [](Call& call) { return call.builder.read(call["path"]->text, call.places.front()); }}},
        // The lowering makes the data, since that takes the `observe` line.
        {{.name = "simulate",
          .parameters = {known("seed", Takes::number, "1")},
          .manual = "Data drawn from the `observe` line that names them: `data y = simulate(u = …, seed = "
                    "1)`. Unknowns that are "
                    "not given a value are drawn from their priors.",
          .rewrite = [](Call& call) -> NodeRef {
              fail(call.span, "`simulate` must be the whole value of a `data` statement",
                   "write `data y = simulate(…)`, with `observe y …` on another line");
          }}},
        // Made by `sparse_node`.
        {{.name = "sparse", .internal = true, .parameters = {{"rows"}, {"columns"}, {"values"}}},
         Transfer{
             .value = [](Step& step) { return Value::of(hull(step["values"].range(), Range::point(0))); }}},
    };
}

} // namespace bip::builtins
