// Binary formats, images and sparse matrices, on files that each format's own library writes.
#include "runtime/data/read.hpp"
#include "tests/support/model_text.hpp"
#include "tests/support/npy_bytes.hpp"
#include "tests/support/scratch_folder.hpp"

#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <matio.h>
#include <png.h>
#include <tiffio.h>
#include <zip.h>

namespace bip::testing {
namespace {

using Catch::Contains;
using namespace std::string_literals;

struct Files : ScratchFolder {
    // Of the file `f`: "2x3: 1 2 3 4 5 6", "3: 1 2 3" or "1", or else the fault.
    std::string shown(const std::string& name, const std::string& expression = "f") const {
        const std::string model = fmt::format("data f = read(\"{}\")", name);
        if (std::string faults = faults_of(model, expression, path); !faults.empty())
            return faults;
        Problem problem = compiled(model, {}, {expression}, path);
        const auto [shape, values] = problem.host.value(problem.compilation.answers.front()).value();
        const std::array<std::string, 3> heads{"", fmt::format("{}: ", shape.rows),
                                               fmt::format("{}x{}: ", shape.rows, shape.columns)};
        return fmt::format("{}{:.4g}", heads.at(static_cast<std::size_t>(shape.rank)),
                           fmt::join(values, " "));
    }

    std::string of(const std::string& name, std::string_view bytes,
                   const std::string& expression = "f") const {
        write(name, bytes);
        return shown(name, expression);
    }

    // A file that is cut short gives an error, or all that the whole one does.
    void check_cuts(const std::string& name, const std::string& expression = "f") const {
        const std::string bytes = text_of_file(path / name);
        const std::string whole = shown(name, expression);
        for (std::size_t size = 0; size < bytes.size(); size += 1 + bytes.size() / 100)
            CHECK_THAT(of("cut" + name, bytes.substr(0, size), expression),
                       Catch::StartsWith("error") || Catch::Equals(whole));
    }
};

TEST_CASE("NumPy arrays of each type, byte order and layout") {
    const Files files;
    CHECK(files.of("a.npy", npy("'|i1'", "2, 3", "\1\2\3\4\5\xFF")) == "2x3: 1 2 3 4 5 -1");
    files.check_cuts("a.npy");
    CHECK(files.of("a.npy", npy("'|u1'", "2, 3", "\1\2\3\4\5\xFF", true)) == "2x3: 1 3 5 2 4 255");
    CHECK(files.of("a.npy", npy("'>i2'", "2,", "\1\0\xFF\xFE"s)) == "2: 256 -2");
    CHECK(files.of("a.npy", npy("'<f2'", "", "\0\xBE"s)) == "-1.5");
    CHECK(files.of("a.npy", npy("'>f8'", "1,", "\x40\4\0\0\0\0\0\0"s)) == "1: 2.5");
    const std::string records = npy("[('id', '|S2'), ('y', '<u2')]", "2,", "ab\7\0cd\0\1"s);
    CHECK(files.of("a.npy", records, "f.y") == "2: 7 256");
    CHECK_THAT(files.of("a.npy", records, "f.id"), Contains("holds text"));
    CHECK_THAT(files.of("a.npy", npy("'<c16'", "1,", "")), Contains("complex"));
    CHECK_THAT(files.of("a.npy", npy("'|O'", "1,", "pickle")), Contains("astype(float)"));
    CHECK_THAT(files.of("a.npy", npy("'|u1'", "1, 2, 1", "ab")), Contains("3 dimensions (1 × 2 × 1)"));
    CHECK_THAT(files.of("a.npy", npy("'|u1'", "4294967296, 4294967296", "")), Contains("limit"));
    CHECK_THAT(files.of("a.npy", npy("'<f2'", "1, 2", "\0\0\0\x7E"s), "sum(f)"),
               Contains("a.npy, row 1, column 2"));
}

TEST_CASE("an archive is a table, whose faulty entries matter only if used") {
    const Files files;
    const std::vector<std::pair<std::string, std::string>> members{
        {"huge.npy", npy("'<f8'", "200000000,", "")}, {"y.npy", npy("'|u1'", "3,", "abc")}};
    for (const zip_int32_t method : {ZIP_CM_DEFLATE, ZIP_CM_STORE}) {
        zip_t* archive = zip_open((files.path / "a.npz").c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
        for (const auto& [name, bytes] : members) {
            const zip_int64_t index = zip_file_add(
                archive, name.c_str(), zip_source_buffer(archive, bytes.data(), bytes.size(), 0), 0);
            zip_set_file_compression(archive, static_cast<zip_uint64_t>(index), method, 0);
        }
        zip_close(archive);
        CHECK(files.shown("a.npz", "f.y") == "3: 97 98 99");
    }
    CHECK_THAT(files.shown("a.npz", "f.huge"), Contains("limit"));
    files.check_cuts("a.npz", "f.y");
    std::string flipped = text_of_file(files.path / "a.npz");
    flipped[flipped.find("abc")] = 'z';
    CHECK_THAT(files.of("a.npz", flipped, "f.y"), Contains("damaged"));
}

TEST_CASE("MAT-files of each level") {
    const Files files;
    const auto [level, packing] =
        GENERATE(table<mat_ft, matio_compression>({{MAT_FT_MAT4, MAT_COMPRESSION_NONE},
                                                   {MAT_FT_MAT5, MAT_COMPRESSION_NONE},
                                                   {MAT_FT_MAT5, MAT_COMPRESSION_ZLIB},
                                                   {MAT_FT_MAT73, MAT_COMPRESSION_NONE}}));
    CAPTURE(level, packing);
    std::array<double, 6> numbers{1, 2, 3, 4, 5, 6};
    std::array<mat_uint32_t, 2> rows{1, 0};
    std::array<mat_uint32_t, 4> starts{0, 1, 1, 2};
    mat_sparse_t sparse{2, rows.data(), 2, starts.data(), 4, 2, numbers.data()};
    const auto make = [&](const char* name, std::vector<std::size_t> lengths,
                          matio_classes kind = MAT_C_DOUBLE) {
        return Mat_VarCreate(name, kind, MAT_T_DOUBLE, static_cast<int>(lengths.size()), lengths.data(),
                             kind == MAT_C_SPARSE ? static_cast<void*>(&sparse) : numbers.data(), 0);
    };
    std::vector variables{make("one", {1, 1}), make("row", {1, 3}), make("S", {2, 3}, MAT_C_SPARSE),
                          make("A", {2, 3})};
    if (level != MAT_FT_MAT4) {
        std::array fields{make("angles", {2, 1}), make("cube", {1, 2, 3}), static_cast<matvar_t*>(nullptr)};
        std::array<std::size_t, 2> single{1, 1};
        variables.insert(variables.begin(),
                         Mat_VarCreate("scan", MAT_C_STRUCT, MAT_T_STRUCT, 2, single.data(),
                                       static_cast<void*>(fields.data()), 0));
    }
    mat_t* file = Mat_CreateVer((files.path / "a.mat").c_str(), nullptr, level);
    for (matvar_t* variable : variables) {
        Mat_VarWrite(file, variable, packing);
        Mat_VarFree(variable);
    }
    Mat_Close(file);

    CHECK(files.shown("a.mat", "f.one * f.row") == "3: 1 2 3");
    CHECK(files.shown("a.mat", "f.A") == "2x3: 1 3 5 2 4 6");
    CHECK(files.shown("a.mat", "f.S") == "2x3: 0 0 2 1 0 0");
    files.check_cuts("a.mat", "f.A");
    if (level != MAT_FT_MAT4) {
        CHECK(files.shown("a.mat", "f.scan.angles") == "2: 1 2");
        CHECK_THAT(files.shown("a.mat", "f.scan.cube"),
                   Contains(R"(variable "scan", field "cube" has 3 dimensions)"));
    }
    if (packing == MAT_COMPRESSION_ZLIB) {
        std::string flipped = text_of_file(files.path / "a.mat");
        ++flipped.back();
        CHECK_THAT(files.of("a.mat", flipped, "f.A"), Contains("checksum"));
    }
}

TEST_CASE("Matrix Market files") {
    const Files files;
    const auto read = [&](const std::string& text, const std::string& expression = "f") {
        return files.of("a.mtx", "%%MatrixMarket matrix " + text, expression);
    };
    CHECK(read("array real general\r\n% why\r\n2 2\r\n1\r\n2\r\n+3\r\n4D+0") == "2x2: 1 3 2 4");
    CHECK(read("array integer skew-symmetric\n3 3\n1 2 3") == "3x3: 0 -1 -2 1 0 -3 2 3 0");
    CHECK(read("coordinate pattern symmetric\n2 2 2\n1 1\n2 1") == "2x2: 1 1 1 0");
    CHECK(read("coordinate real general\n3 1 1\n2 1 5") == "3: 0 5 0");
    CHECK(read("coordinate real general\n2 2 0") == "2x2: 0 0 0 0");
    const std::string sparse = "coordinate real general\n2 3 4\n2 3 1\n1 2 5\n2 3 2\n2 1 -1";
    CHECK(read(sparse, "f + 1") == "2x3: 1 6 1 0 1 4");
    CHECK(read(sparse, "-2 * f / 4 @ [2, 4, 8]") == "2: -10 -11");
    CHECK(read(sparse, "concat([1, 2] @ f, transpose(f) @ [1, 2])") == "6: -2 5 6 -2 5 6");
    CHECK_THAT(read("coordinate real general\n2 2 1\n3 1 1"), Contains("a.mtx, line 3: a row must be"));
    CHECK_THAT(read("coordinate real general\n2 2 2\n1 1 1"), Contains("ends before"));
    CHECK_THAT(read("array real general\n1 1\n1\n2"), Contains("line 4: there are more entries"));
    CHECK_THAT(read("array real general\n1 1\n1e999"), Contains("too large"));
    CHECK_THAT(read("coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1"), Contains("in both"));
    CHECK_THAT(read("coordinate complex general\n1 1 1\n1 1 1 1"), Contains("complex"));
}

TEST_CASE("a sparse matrix far too large to write out is multiplied and checked") {
    const Files files;
    constexpr int size = 20'000;
    for (const int filled : {size, size - 1}) {
        std::string text =
            fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n", size, filled);
        for (int row = 1; row <= filled; ++row)
            text += fmt::format("{} {} 2\n", row, size + 1 - row);
        CHECK(files.of("a.mtx", text, "(transpose(f) * 3 @ linspace(1, 20000, 20000))[19999]") == "12");
        // A row of zeros has the rate 0, which cannot give the count 1.
        Problem problem = compiled("data A = read(\"a.mtx\")\nprior x ~ iid(lognormal(), 20000)\n"
                                   "observe linspace(1, 1, 20000) ~ poisson(A @ x)",
                                   {}, {}, files.path);
        CHECK((problem.certificate().verdict() == Verdict::well_posed) == (filled == size));
    }
    CHECK_THAT(files.shown("a.mtx", "f + 1"), Contains("would write out"));
    CHECK_THAT(files.shown("a.mtx"), Contains("past the limit"));
}

TEST_CASE("a PNG is grey, scaled and upright") {
    const Files files;
    const auto read = [&](png_uint_32 format, png_uint_32 width, const void* pixels) {
        png_image image{.version = PNG_IMAGE_VERSION, .width = width, .height = 2, .format = format};
        png_image_write_to_file(&image, (files.path / "a.png").c_str(), 0, pixels, 0, nullptr);
        return files.shown("a.png");
    };
    CHECK(read(PNG_FORMAT_GRAY, 3, std::array<png_byte, 6>{255, 51, 0, 102, 0, 204}.data()) ==
          "3x2: 0.4 1 0 0.2 0.8 0");
    CHECK(read(PNG_FORMAT_LINEAR_Y, 1, std::array<png_uint_16, 2>{1, 13107}.data()) == "1x2: 0.2 1.526e-05");
    CHECK(read(PNG_FORMAT_RGBA, 1, std::array<png_byte, 8>{255, 0, 0, 9, 51, 51, 51, 255}.data()) ==
          "1x2: 0.2 0.299");
    files.check_cuts("a.png");
}

// It has 3 × 2 pixels.
void write_tiff(const std::filesystem::path& path, int orientation, bool tiled, int pages = 1) {
    TIFF* image = TIFFOpen(path.c_str(), "wb");
    for (int page = 0; page < pages; ++page) {
        for (const auto& [tag, value] :
             std::vector<std::pair<ttag_t, int>>{{TIFFTAG_IMAGEWIDTH, 3},
                                                 {TIFFTAG_IMAGELENGTH, 2},
                                                 {TIFFTAG_BITSPERSAMPLE, 16},
                                                 {TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_INT},
                                                 {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
                                                 {TIFFTAG_COMPRESSION, COMPRESSION_LZW},
                                                 {TIFFTAG_ORIENTATION, orientation}})
            TIFFSetField(image, tag, value);
        std::array<std::int16_t, 256> pixels{1, 2, 3};
        std::ranges::copy(std::array<std::int16_t, 3>{4, 5, -600}, &pixels.at(tiled ? 16 : 3));
        if (tiled) {
            TIFFSetField(image, TIFFTAG_TILEWIDTH, 16);
            TIFFSetField(image, TIFFTAG_TILELENGTH, 16);
            TIFFWriteEncodedTile(image, 0, pixels.data(), sizeof pixels);
        } else {
            TIFFWriteEncodedStrip(image, 0, pixels.data(), 12);
        }
        TIFFWriteDirectory(image);
    }
    TIFFClose(image);
}

TEST_CASE("a TIFF keeps its values, and is upright") {
    const Files files;
    for (const auto& [orientation, wanted] :
         std::vector<std::pair<int, std::string>>{{ORIENTATION_TOPLEFT, "3x2: 4 1 5 2 -600 3"},
                                                  {ORIENTATION_BOTRIGHT, "3x2: 3 -600 2 5 1 4"},
                                                  {ORIENTATION_RIGHTTOP, "2x3: -600 5 4 3 2 1"}}) {
        for (const bool tiled : {false, true}) {
            write_tiff(files.path / "a.tif", orientation, tiled);
            CHECK(files.shown("a.tif") == wanted);
        }
    }
    files.check_cuts("a.tif");
    write_tiff(files.path / "a.tif", ORIENTATION_TOPLEFT, false, 2);
    CHECK_THAT(files.shown("a.tif"), Contains("stack"));
}

} // namespace
} // namespace bip::testing
