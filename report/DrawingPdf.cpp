/// Writes a drawing with libharu. The library and the font are part of the installation and are
/// loaded only here, so a node needs neither, and their loss costs only this format.
#include "report/Drawing.h"

#include "report/UserText.h"
#include "support/Installation.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <hpdf.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>

namespace gpuopt {
namespace {

[[noreturn]] void throwMissing(std::string_view Cause) {
  throw Error(
      fmt::format("cannot write a PDF: {}. Install gpuopt again, or use --format svg.", Cause));
}

Path pdfFolder() { return privateFolder() / "pdf"; }

void *loadHaru() {
  // Each needs the one before it, which the loader then knows by its name.
  void *Library = nullptr;
  for (const char *Name : {"libz.so", "libpng.so", "libhpdf.so"})
    if (Library = dlopen((pdfFolder() / Name).c_str(), RTLD_NOW); !Library)
      throwMissing(dlerror());
  return Library;
}

void *haruFunction(const char *Name) {
  static void *const Library = loadHaru();
  void *Function = dlsym(Library, Name);
  if (!Function)
    throwMissing(dlerror());
  return Function;
}

#define HARU(Name) reinterpret_cast<decltype(&HPDF_##Name)>(haruFunction("HPDF_" #Name))

/// libharu reads no character of four bytes.
std::string inBasicPlane(std::string_view Printable) {
  std::string Text;
  for (size_t At = 0; At < Printable.size();) {
    const bool IsLong = static_cast<unsigned char>(Printable[At]) >= 0xF0;
    Text += IsLong ? "\uFFFD" : Printable.substr(At, 1);
    At += IsLong ? 4 : 1;
  }
  return Text;
}

class Document {
public:
  explicit Document(Point Size);
  void draw(const Layer &Part);
  std::string bytes();

private:
  static void remember(HPDF_STATUS Code, HPDF_STATUS /*Detail*/, void *First) {
    if (auto &Failure = *static_cast<HPDF_STATUS *>(First); Failure == HPDF_OK)
      Failure = Code;
  }
  void setColour(decltype(&HPDF_Page_SetRGBFill) Set, Rgb Colour) {
    const auto Part = [&](unsigned Shift) { return (Colour >> Shift & 0xFF) / 255.0F; };
    Set(Page, Part(16), Part(8), Part(0));
  }
  void draw(const Stroke &Shape);
  void draw(const Caption &Words);

  HPDF_STATUS Failure = HPDF_OK;
  std::unique_ptr<std::remove_pointer_t<HPDF_Doc>, decltype(&HPDF_Free)> File;
  HPDF_Page Page = nullptr;
  const char *FontName = nullptr;
};

Document::Document(Point Size) : File(HARU(New)(remember, &Failure), HARU(Free)) {
  HARU(SetCompressionMode)(File.get(), HPDF_COMP_ALL);
  HARU(UseUTFEncodings)(File.get());
  HARU(SetInfoAttr)(File.get(), HPDF_INFO_TITLE, "Roofline");
  HARU(SetInfoAttr)(File.get(), HPDF_INFO_CREATOR, "gpuopt");
  const Path FontFile = pdfFolder() / "DejaVuSans.ttf";
  FontName = HARU(LoadTTFontFromFile)(File.get(), FontFile.c_str(), HPDF_TRUE);
  if (!FontName)
    throwMissing("cannot read the font " + FontFile.string());
  Page = HARU(AddPage)(File.get());
  HARU(Page_SetWidth)(Page, Size.X * PointsPerPixel);
  HARU(Page_SetHeight)(Page, Size.Y * PointsPerPixel);
  // From here on, in the drawing's pixels, with Y growing downwards.
  HARU(Page_Concat)(Page, PointsPerPixel, 0, 0, -PointsPerPixel, 0, Size.Y * PointsPerPixel);
  HARU(Page_SetLineJoin)(Page, HPDF_ROUND_JOIN);
  HARU(Page_SetLineCap)(Page, HPDF_ROUND_END);
}

/// The type of a dash's length differs between libharu's versions.
template <class Length, class... Rest>
void setDashes(HPDF_STATUS (*Set)(HPDF_Page, const Length *, Rest...), HPDF_Page Page,
               bool Dashed) {
  constexpr std::array<Length, 2> Pattern{2, 3};
  Set(Page, Dashed ? Pattern.data() : nullptr, Dashed ? Pattern.size() : 0, 0);
}

void Document::draw(const Stroke &Shape) {
  setColour(HARU(Page_SetRGBStroke), Shape.Colour);
  setColour(HARU(Page_SetRGBFill), Shape.Fill.value_or(0));
  HARU(Page_SetLineWidth)(Page, Shape.Width);
  setDashes(HARU(Page_SetDash), Page, Shape.Dashed);
  const Point First = Shape.Points.at(0);
  if (Shape.Radius > 0)
    HARU(Page_Circle)(Page, First.X, First.Y, Shape.Radius);
  else
    HARU(Page_MoveTo)(Page, First.X, First.Y);
  for (const Point Next : std::span(Shape.Points).subspan(1))
    HARU(Page_LineTo)(Page, Next.X, Next.Y);
  (Shape.Fill ? HARU(Page_ClosePathFillStroke) : HARU(Page_Stroke))(Page);
}

void Document::draw(const Caption &Words) {
  const std::string Text = inBasicPlane(printable(Words.Text));
  // Some readers warn about the character map that libharu writes for UTF-8.
  const bool IsAscii = std::ranges::all_of(Text, [](unsigned char Byte) { return Byte < 0x80; });
  HPDF_Font Font = HARU(GetFont)(File.get(), FontName, IsAscii ? "WinAnsiEncoding" : "UTF-8");
  setColour(HARU(Page_SetRGBFill), Words.Colour);
  HARU(Page_BeginText)(Page);
  HARU(Page_SetFontAndSize)(Page, Font, Words.Size);
  // Measuring also tells libharu which glyphs to embed.
  const double Shift =
      HARU(Page_TextWidth)(Page, Text.c_str()) * static_cast<int>(Words.Anchor) / 2;
  HARU(Page_SetTextMatrix)(Page, 1, 0, 0, -1, Words.At.X - Shift, Words.At.Y);
  HARU(Page_ShowText)(Page, Text.c_str());
  HARU(Page_EndText)(Page);
}

void Document::draw(const Layer &Part) {
  for (const Stroke &Shape : Part.Strokes)
    draw(Shape);
  for (const Pin &Group : Part.Pins) {
    const double Cos = std::cos(Group.Radians), Sin = std::sin(Group.Radians);
    HARU(Page_GSave)(Page);
    HARU(Page_Concat)(Page, Cos, Sin, -Sin, Cos, Group.At.X, Group.At.Y);
    for (const Stroke &Shape : Group.Strokes)
      draw(Shape);
    for (const Caption &Words : Group.Captions)
      draw(Words);
    HARU(Page_GRestore)(Page);
  }
}

std::string Document::bytes() {
  HARU(SaveToStream)(File.get());
  if (Failure != HPDF_OK)
    throw Error(fmt::format("cannot write a PDF: libharu failed with its error {:#06x}. Use "
                            "--format svg.",
                            Failure));
  HPDF_UINT32 Size = HARU(GetStreamSize)(File.get());
  std::string Bytes(Size, '\0');
  HARU(ReadFromStream)(File.get(), reinterpret_cast<HPDF_BYTE *>(Bytes.data()), &Size);
  return Bytes;
}

} // namespace

std::string paperPdf(const Drawing &Plot) {
  Document Paper({Plot.Size.X, Plot.Size.Y + Plot.LegendHeight});
  for (const Layer *Part : paperLayers(Plot))
    Paper.draw(*Part);
  return Paper.bytes();
}

} // namespace gpuopt
