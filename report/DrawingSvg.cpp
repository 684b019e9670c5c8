#include "report/Drawing.h"

#include "report/RooflinePlot.h"
#include "report/UserText.h"

#include <fmt/core.h>

#include <numbers>

namespace gpuopt {

static std::string hex(Rgb Colour) { return fmt::format("#{:06x}", Colour); }

static Markup svgOf(const Stroke &Shape) {
  const Markup Paint = fill("paint", {{"colour", hex(Shape.Colour)},
                                      {"width", Shape.Width},
                                      {"dashes", Shape.Dashed ? "2 3" : "none"},
                                      {"fill", Shape.Fill ? hex(*Shape.Fill) : "none"}});
  if (Shape.Radius > 0)
    return fill("circle", {{"class", Shape.Class},
                           {"x", Shape.Points.at(0).X},
                           {"y", Shape.Points.at(0).Y},
                           {"radius", Shape.Radius},
                           {"paint", Paint}});
  std::string Points;
  for (const Point Next : Shape.Points)
    Points += fmt::format("{}{:.1f} {:.1f}", Points.empty() ? "M" : "L", Next.X, Next.Y);
  return fill(
      "path",
      {{"class", Shape.Class}, {"points", Points + (Shape.Fill ? "Z" : "")}, {"paint", Paint}});
}

static Markup svgOf(const Caption &Words) {
  return fill("caption", {{"class", Words.Class},
                          {"x", Words.At.X},
                          {"y", Words.At.Y},
                          {"size", Words.Size},
                          {"anchor", nameOf(Words.Anchor)},
                          {"colour", hex(Words.Colour)},
                          {"text", Words.Text}});
}

static Markup svgOf(const Pin &Group) {
  Markup Shapes;
  for (const Stroke &Shape : Group.Strokes)
    Shapes += svgOf(Shape);
  for (const Caption &Words : Group.Captions)
    Shapes += svgOf(Words);
  return fill("pin", {{"class", Group.Class},
                      {"x", Group.At.X},
                      {"y", Group.At.Y},
                      {"degrees", Group.Radians * 180 / std::numbers::pi},
                      {"shapes", Shapes}});
}

static Markup svgOf(const Layer &Part) {
  Markup Shapes;
  for (const Stroke &Shape : Part.Strokes)
    Shapes += svgOf(Shape);
  for (const Pin &Group : Part.Pins)
    Shapes += svgOf(Group);
  return Shapes;
}

static Markup linked(const KernelLayer &Kernel) {
  Markup Description;
  for (const std::string_view Line : linesOf(Kernel.Description))
    (Description += escape(Line)) += Markup{"\n"};
  return fill("plotted-kernel", {{"index", Kernel.Index},
                                 {"colour", kernelColour(Kernel.Index)},
                                 {"operations", Kernel.Operations},
                                 {"bound", Kernel.Bound},
                                 {"description", Description},
                                 {"on_demand", svgOf(Kernel.OnDemand)},
                                 {"shapes", svgOf(Kernel)}});
}

Markup pageSvg(const Drawing &Plot) {
  // Half of a tick's label lies beyond the frame's edge.
  constexpr double Overhang = 18;
  Markup Named, Crowd;
  for (const KernelLayer &Kernel : std::views::reverse(Plot.Kernels))
    (Kernel.Named ? Named : Crowd) += linked(Kernel);
  const Box &Frame = Plot.Frame;
  return fill("page-plot", {{"width", Plot.Size.X},
                            {"height", Plot.Size.Y},
                            {"left", Frame.Left},
                            {"top", Frame.Top},
                            {"frame_width", Frame.Right - Frame.Left},
                            {"frame_height", Frame.Bottom - Frame.Top},
                            {"below_left", Frame.Left - Overhang},
                            {"below_width", Frame.Right - Frame.Left + 2 * Overhang},
                            {"beside_height", Frame.Bottom + Overhang / 2},
                            {"roofs", svgOf(Plot.Roofs)},
                            {"axes", svgOf(Plot.Axes)},
                            {"below", svgOf(Plot.Below)},
                            {"beside", svgOf(Plot.Beside)},
                            {"zoomed_below", svgOf(Plot.ZoomedBelow)},
                            {"zoomed_beside", svgOf(Plot.ZoomedBeside)},
                            {"grid", svgOf(Plot.Grid)},
                            {"crowd", Crowd},
                            {"named", Named}});
}

std::string paperSvg(const Drawing &Plot) {
  Markup Layers;
  for (const Layer *Part : paperLayers(Plot))
    (Layers += svgOf(*Part)) += Markup{"\n"};
  const double Height = Plot.Size.Y + Plot.LegendHeight;
  return fill("paper-plot", {{"width", Plot.Size.X},
                             {"height", Height},
                             {"width_pt", Plot.Size.X * PointsPerPixel},
                             {"height_pt", Height * PointsPerPixel},
                             {"layers", Layers}})
             .Code +
         "\n";
}

} // namespace gpuopt
