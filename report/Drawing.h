/// A plot as plain shapes, so that the page, the SVG file and the PDF show the same picture.
#pragma once

#include "model/Basics.h"
#include "report/LabelLayout.h"
#include "report/Markup.h"

#include <ranges>

namespace gpuopt {

/// 0xRRGGBB, for white paper. The page takes its colours from each shape's class instead.
using Rgb = uint32_t;

/// A line through its points or, with a radius, a circle round the first.
struct Stroke {
  std::vector<Point> Points;
  std::string Class;
  Rgb Colour = 0;
  double Width = 1;
  bool Dashed = false;
  std::optional<Rgb> Fill; ///< Also closes the line.
  double Radius = 0;
};

enum class Align : uint8_t { Start, Middle, End };
constexpr auto namesOf(Align) { return std::array{"start", "middle", "end"}; }

/// One line of text. At is on its baseline.
struct Caption {
  Point At;
  std::string Text;
  std::string Class;
  Rgb Colour = 0;
  Align Anchor = Align::Start;
  double Size = 12;
};

/// Shapes relative to one point, which keep their size when the page zooms the plot.
struct Pin {
  Point At;
  std::vector<Stroke> Strokes;
  std::vector<Caption> Captions;
  double Radians = 0; ///< Clockwise.
  std::string Class;
};

struct Layer {
  std::vector<Stroke> Strokes;
  std::vector<Pin> Pins;
};

struct KernelLayer : Layer {
  size_t Index = 0; ///< Into the analysis's kernels.
  bool Named = false;
  Layer OnDemand; ///< Only on the page, while the kernel is pointed at.
  std::string Operations;
  std::string Bound;
  std::string Description; ///< The kernel's name, then a line for each figure.
};

struct Drawing {
  Point Size;
  Box Frame;    ///< The area inside the axes.
  Layer Axes;   ///< Stays where it is.
  Layer Below;  ///< Follows the horizontal axis.
  Layer Beside; ///< Follows the vertical axis.
  Layer Grid;   ///< Follows both, like the roofs and the kernels.
  Layer Roofs;
  Layer ZoomedBelow; ///< Ticks that fit only when the page zooms in, like the next.
  Layer ZoomedBeside;
  std::vector<KernelLayer> Kernels; ///< The hottest first.
  Layer Legend;                     ///< For paper, under the axes. The page has its own.
  double LegendHeight = 0;          ///< On top of Size.
};

/// For the page. Kernel I links to the anchor "kernel-I".
Markup pageSvg(const Drawing &Plot);
std::string paperSvg(const Drawing &Plot);
/// Throws Error if the PDF library or its font is missing from the installation.
std::string paperPdf(const Drawing &Plot);

/// What paper shows, the lowest first.
inline std::vector<const Layer *> paperLayers(const Drawing &Plot) {
  std::vector<const Layer *> Layers{&Plot.Grid,  &Plot.Roofs,  &Plot.Axes,
                                    &Plot.Below, &Plot.Beside, &Plot.Legend};
  // A crowd of grey points must not hide the roofs, and the hottest kernel lies on top.
  for (const KernelLayer &Kernel : std::views::reverse(Plot.Kernels))
    Layers.insert(Kernel.Named ? Layers.end() : Layers.begin() + 1, &Kernel);
  return Layers;
}

/// Makes the plot as wide as a two-column paper's text, with labels of 8 points.
constexpr double PointsPerPixel = 0.72;

} // namespace gpuopt
