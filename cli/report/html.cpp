// The page's building blocks.
#include "cli/plot/axes.hpp"
#include "cli/plot/svg.hpp"
#include "cli/plot/text.hpp"
#include "cli/report/page.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bip {

using plot::escaped;

std::string code(std::string_view text) {
    return "<code>" + escaped(text) + "</code>";
}

std::string section(std::string_view title, std::string_view html) {
    return html.empty() ? "" : fmt::format("<section>\n<h2>{}</h2>\n{}</section>\n", escaped(title), html);
}

std::string table_row(std::span<const std::string> cells, bool is_heading) {
    std::string html = "<tr>";
    for (const std::string& cell : cells)
        html +=
            fmt::format("<{0}>{1}</{0}>", is_heading || &cell == cells.data() ? "th" : "td", escaped(cell));
    return (is_heading ? "<thead>" + html + "</tr></thead>" : html + "</tr>") + '\n';
}

std::string table(std::string_view rows_html) {
    return fmt::format("<div class=\"scroll\"><table class=\"numbers\">\n{}</table></div>\n", rows_html);
}

std::string figure_html(const plot::Figure& figure, std::string_view caption_html) {
    constexpr double page_width = 680;
    std::string html = "<figure>\n<p class=\"legend\">";
    for (const plot::Mark* mark : plot::legend_of(figure))
        html += fmt::format(R"(<span><svg width="{}" height="{}" aria-hidden="true">{}</svg>{}</span> )",
                            plot::key_width, plot::key_height, plot::key_markup(*mark), escaped(mark->label));
    html += "</p>\n";
    if (figure.columns == 1 || figure.is_table) {
        html += plot::inline_svg(figure, page_width);
    } else {
        html +=
            fmt::format(R"(<div class="across-{}{}">)", figure.columns, figure.has_images() ? " images" : "");
        for (const plot::Panel& panel : figure.panels)
            html += plot::inline_svg({.panels = {panel}, .aspect = figure.aspect},
                                     std::floor(page_width / static_cast<double>(figure.columns)));
        html += "</div>\n";
    }
    return html + fmt::format("<figcaption>{}</figcaption>\n</figure>\n", caption_html);
}

} // namespace bip
