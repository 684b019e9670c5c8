#include "report/RooflinePlot.h"

#include "report/KernelPhrases.h"
#include "report/Quantities.h"
#include "report/RooflinePoints.h"
#include "report/UserText.h"
#include "report/Views.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gpuopt {
namespace {

constexpr Point PlotSize{640, 460};
/// The roofs' labels lie to its right.
constexpr Box Frame{62, 10, 520, 416};
constexpr double LineHeight = 15;
/// From the middle of a line of text down to its baseline.
constexpr double Baseline = 4;

constexpr Rgb Paper = 0xFFFFFF, Ink = 0x1A1F29, Faint = 0x5B6575, Pale = 0xB4BBC6;
constexpr Rgb Grid = 0xDDE1E7, FineGrid = 0xF3F4F6;
/// Page.css has the same for its light theme.
constexpr std::array<Rgb, NamedKernels> KernelColours{0x1A66D6, 0xC74E00, 0x00806B, 0xA537B8,
                                                      0xC72C55, 0x7D7000, 0x007CA3, 0x6A55D9};

/// The logarithms that an axis covers.
struct Axis {
  double Low = INFINITY, High = -INFINITY;

  void cover(double Log) {
    constexpr double Margin = 0.4;
    Low = std::min(Low, Log - Margin);
    High = std::max(High, Log + Margin);
  }
  double fraction(double Log) const { return (Log - Low) / (High - Low); }

  /// Visits the logarithm of each tick, with its leading digit.
  void forEachTick(const std::function<void(double, int)> &Visit) const {
    const int Step = 1 + static_cast<int>(High - Low) / 10;
    for (int Decade = std::floor(Low); Decade <= High; Decade += Step)
      for (int Digit = 1; Digit <= (Step == 1 ? 9 : 1); ++Digit)
        if (const double Log = Decade + std::log10(Digit); Low <= Log && Log <= High)
          Visit(Log, Digit);
  }
};

class Plot {
public:
  explicit Plot(const RooflinePoints &Shown);
  Drawing draw(std::string_view Card);

private:
  Point at(double LogIntensity, double LogRate) const {
    return {std::lerp(Frame.Left, Frame.Right, Intensity.fraction(LogIntensity)),
            std::lerp(Frame.Bottom, Frame.Top, Rate.fraction(LogRate))};
  }
  Point at(const PlottedPoint &Where) const { return at(Where.LogIntensity, Where.LogRate); }
  std::pair<Point, Point> endsOf(const PlottedRoof &Slope) const;
  size_t kernelsUsing(std::string_view Operations) const;
  bool binds(const PlottedRoof &Roof) const;
  std::string classOf(const PlottedRoof &Roof) const;
  void drawAxes();
  void drawSlopeName(const PlottedRoof &Slope, double Side);
  void drawRoofs();
  void drawCeiling(const PlottedCeiling &Ceiling, Rgb Colour, Layer &Into);
  void drawSteps(const PlottedKernel &Kernel, Layer &Into);
  KernelLayer drawKernel(const PlottedKernel &Kernel);
  void drawName(const PlottedKernel &Kernel, Layer &Into);
  void drawLegend(std::string_view Card);

  const RooflinePoints &Shown;
  Axis Intensity, Rate;
  LabelLayout Labels{Frame};
  Drawing Drawn{.Size = PlotSize, .Frame = Frame};
};

} // namespace

static bool isNamed(const PlottedKernel &Kernel) { return Kernel.Index < NamedKernels; }

static Rgb colourOf(const PlottedKernel &Kernel) {
  return isNamed(Kernel) ? KernelColours.at(Kernel.Index) : Pale;
}

/// Near enough for DejaVu Sans at 12 pixels, which is wider than the fonts that stand in for it.
static double widthOf(std::string_view Text) {
  const std::string Shown = printable(Text);
  const auto CountOf = [&](std::string_view Letters) {
    return std::ranges::count_if(Shown,
                                 [&](char Each) { return Letters.find(Each) != Letters.npos; });
  };
  return 7.7 * static_cast<double>(displayWidth(Shown)) - 3.4 * CountOf(" .,:/()fijlrt") +
         2.8 * CountOf("<>mwMW");
}

/// The marks fit inside each other, since a kernel's levels often have the same intensity.
static Stroke markOf(std::string_view Level, Rgb Colour, bool Hollow, double Scale = 1) {
  Stroke Mark{.Points = {{0, 0}},
              .Class = Hollow ? "mark hollow" : "mark solid",
              .Colour = Hollow ? Colour : Paper,
              .Width = Scale * (Hollow ? 1.3 : 0.8),
              .Fill = Hollow ? Paper : Colour};
  const double Side = 4.6 * Scale, Tip = 8 * Scale;
  if (Level == "l2")
    Mark.Points = {{-Side, -Side}, {Side, -Side}, {Side, Side}, {-Side, Side}};
  else if (Level == "dram")
    Mark.Points = {{0, -Tip}, {Tip, 0}, {0, Tip}, {-Tip, 0}};
  else
    Mark.Radius = 4 * Scale;
  return Mark;
}

static void addArrow(Layer &Into, Point From, Point To, Rgb Colour, const std::string &Class) {
  Into.Strokes.push_back({{From, To}, Class, Colour, 1.6});
  Into.Pins.push_back({.At = To,
                       .Strokes = {{.Points = {{0, 0}, {-8, -3.2}, {-8, 3.2}},
                                    .Class = "mark",
                                    .Colour = Colour,
                                    .Fill = Colour}},
                       .Radians = std::atan2(To.Y - From.Y, To.X - From.X),
                       .Class = Class});
}

static std::string describe(const PlottedKernel &Kernel) {
  const KernelReport &Report = *Kernel.Report;
  std::vector<std::string> Lines{printable(Kernel.Name), describe(*Report.Roof)};
  for (const RooflineLevel &Traffic : Report.Roof->Levels)
    Lines.push_back(roofName(Traffic.Level) + ": " + describe(Traffic));
  if (Kernel.Arrow)
    Lines.push_back("With its fixes: " + describe(Kernel.Arrow->Gain));
  if (Kernel.Arrow && Kernel.Arrow->Fixed)
    Lines.push_back("Then " + describe(*Kernel.Arrow->Fixed));
  return join(Lines, "\n");
}

Plot::Plot(const RooflinePoints &Shown) : Shown(Shown) {
  const auto Cover = [&](const PlottedPoint &Where) {
    Intensity.cover(Where.LogIntensity);
    Rate.cover(Where.LogRate);
  };
  for (const PlottedKernel &Kernel : Shown.Kernels) {
    std::ranges::for_each(Kernel.Points, Cover);
    if (Kernel.Arrow)
      Cover(Kernel.Arrow->To);
    if (Kernel.Ceiling)
      Rate.cover(Kernel.Ceiling->LogRate);
  }
  for (const PlottedRoof &Flat : Shown.Roofs) {
    Rate.cover(Flat.Log);
    for (const PlottedRoof &Slope : Shown.Slopes)
      if (!Flat.OfKernel)
        Intensity.cover(Flat.Log - Slope.Log);
  }
  for (const PlottedRoof &Slope : Shown.Slopes) {
    Rate.cover(Slope.Log + Intensity.Low + 0.8);
    if (Shown.Roofs.empty())
      Rate.cover(Slope.Log + Intensity.High);
  }
}

std::pair<Point, Point> Plot::endsOf(const PlottedRoof &Slope) const {
  const double Top = Shown.Roofs.empty() ? Rate.High : Shown.Roofs.front().Log;
  const double First = std::max<double>(Intensity.Low, Rate.Low - Slope.Log);
  const double Last = std::min<double>(Intensity.High, Top - Slope.Log);
  return {at(First, First + Slope.Log), at(Last, Last + Slope.Log)};
}

size_t Plot::kernelsUsing(std::string_view Operations) const {
  return std::ranges::count_if(Shown.Kernels, [&](const PlottedKernel &Kernel) {
    return Kernel.Report->Roof->Operations == Operations;
  });
}

/// The roof of the hottest kernel stands out.
bool Plot::binds(const PlottedRoof &Roof) const {
  return Roof.Key == Shown.Kernels.front().Report->Roof->Bound;
}

std::string Plot::classOf(const PlottedRoof &Roof) const {
  return "of-" + Roof.Key + (binds(Roof) ? " binds" : "");
}

void Plot::drawAxes() {
  const auto AddTick = [&](int Digit, Point From, Point To, Caption Label, Layer &Always,
                           Layer &Zoomed) {
    // Fine lines go first, to lie under the others.
    std::vector<Stroke> &Lines = Drawn.Grid.Strokes;
    Lines.insert(
        Digit == 1 ? Lines.end() : Lines.begin(),
        {{From, To}, Digit == 1 ? "grid" : "grid fine", Digit == 1 ? Grid : FineGrid, 0.7});
    if (Digit == 1 || Digit == 2 || Digit == 5)
      (Digit == 1 ? Always : Zoomed).Pins.push_back({From, {}, {std::move(Label)}});
  };
  Intensity.forEachTick([&](double Log, int Digit) {
    AddTick(
        Digit, at(Log, Rate.Low), at(Log, Rate.High),
        {{0, LineHeight + 2}, formatScaled(std::pow(10, Log)), "tick", Faint, Align::Middle, 11},
        Drawn.Below, Drawn.ZoomedBelow);
  });
  Rate.forEachTick([&](double Log, int Digit) {
    AddTick(Digit, at(Intensity.Low, Log), at(Intensity.High, Log),
            {{-6, Baseline}, formatScaled(1e9 * std::pow(10, Log)), "tick", Faint, Align::End, 11},
            Drawn.Beside, Drawn.ZoomedBeside);
  });
  const auto [Left, Top, Right, Bottom] = Frame;
  Drawn.Axes.Strokes = {
      {{{Left, Top}, {Right, Top}, {Right, Bottom}, {Left, Bottom}, {Left, Top}}, "frame", Faint}};
  const auto Title = [](const char *Text) { return Caption{{}, Text, "axis", Ink, Align::Middle}; };
  Drawn.Axes.Pins = {
      {{(Left + Right) / 2, PlotSize.Y - 8}, {}, {Title("Intensity (operations per byte)")}},
      {{14, (Top + Bottom) / 2},
       {},
       {Title("Performance (operations per second)")},
       -std::numbers::pi / 2}};
}

/// Sets the name along the slope, at the first place that is free. Side is 1 for above and -1 for
/// below.
void Plot::drawSlopeName(const PlottedRoof &Slope, double Side) {
  const auto [From, To] = endsOf(Slope);
  const double Angle = std::atan2(To.Y - From.Y, To.X - From.X), Width = widthOf(Slope.Label);
  const double Offset = Side * LineHeight * 0.55;
  const auto Along = [&](double Distance, double Aside) {
    return Point{From.X + Distance * std::cos(Angle) + Aside * std::sin(Angle),
                 From.Y + Distance * std::sin(Angle) - Aside * std::cos(Angle)};
  };
  const int Room = static_cast<int>(std::hypot(To.X - From.X, To.Y - From.Y) - Width);
  int Distance = 0;
  while (Distance < Room &&
         !Labels.claim(Along(Distance, Offset), Along(Distance + Width, Offset), LineHeight * 0.7))
    Distance += 5;
  Drawn.Roofs.Pins.push_back({.At = Along(Distance < Room ? Distance : LineHeight, 0),
                              .Captions = {{{0, Baseline - Offset},
                                            Slope.Label,
                                            "roof-name",
                                            binds(Slope) ? Ink : Faint,
                                            Align::Start,
                                            11}},
                              .Radians = Angle,
                              .Class = classOf(Slope)});
}

void Plot::drawRoofs() {
  // DRAM's slope often lies closer under L2's than a line of text is high.
  for (const PlottedRoof &Slope : Shown.Slopes)
    drawSlopeName(Slope, &Slope == &Shown.Slopes.back() ? -1 : 1);
  std::vector<Stroke> InUse;
  const auto LineOf = [&](const PlottedRoof &Roof, Point From, Point To) {
    return Stroke{
        {From, To}, "roof " + classOf(Roof), binds(Roof) ? Ink : Faint, binds(Roof) ? 2.4 : 0.9};
  };
  for (const PlottedRoof &Slope : Shown.Slopes) {
    const auto [From, To] = endsOf(Slope);
    InUse.push_back(LineOf(Slope, From, To));
  }
  double LabelY = -LineHeight;
  for (const PlottedRoof &Flat : Shown.Roofs) {
    const double Ridge = Shown.Slopes.empty() ? Intensity.Low : Flat.Log - Shown.Slopes.front().Log;
    const Point End = at(Intensity.High, Flat.Log);
    Stroke Line = LineOf(Flat, at(std::max(Ridge, Intensity.Low), Flat.Log), End);
    const bool Used = binds(Flat) || Flat.OfKernel || kernelsUsing(Flat.Key) > 0;
    const std::string Kind = Flat.OfKernel ? " own " + kernelColour(*Flat.OfKernel)
                             : Used        ? ""
                                           : " unused";
    if (Flat.OfKernel && *Flat.OfKernel < NamedKernels)
      Line.Colour = KernelColours.at(*Flat.OfKernel);
    LabelY = std::max(End.Y, LabelY + LineHeight - 2);
    const Point Label{11, LabelY - End.Y + Baseline};
    Drawn.Beside.Pins.push_back(
        {.At = End,
         .Strokes = {{{{0, 0}, {8, LabelY - End.Y}}, "leader", Faint, 0.7}},
         .Captions = {{Label, Flat.Label, "roof-name", Line.Colour, Align::Start, 11}},
         .Class = classOf(Flat) + Kind});
    Line.Class += Kind;
    Line.Colour = Used ? Line.Colour : Pale;
    (Used ? InUse : Drawn.Roofs.Strokes).push_back(std::move(Line));
  }
  for (Stroke &Roof : InUse) {
    Labels.reserve(Roof.Points.front(), Roof.Points.back(), 2);
    Drawn.Roofs.Strokes.push_back(std::move(Roof));
  }
}

/// A bar as steep as the roof, joined to the point under it.
void Plot::drawCeiling(const PlottedCeiling &Ceiling, Rgb Colour, Layer &Into) {
  const double Log = Ceiling.Under.LogIntensity, Half = (Intensity.High - Intensity.Low) / 22;
  const double Rise = Ceiling.IsSlope ? Half : 0;
  const Point From = at(Log - Half, Ceiling.LogRate - Rise),
              To = at(Log + Half, Ceiling.LogRate + Rise);
  Into.Strokes.push_back({{at(Ceiling.Under), at(Log, Ceiling.LogRate)}, "link", Colour, 1});
  Into.Strokes.push_back({{From, To}, "ceiling", Colour, 3.5});
}

void Plot::drawSteps(const PlottedKernel &Kernel, Layer &Into) {
  const Point From = at(Kernel.Arrow->From), To = at(Kernel.Arrow->To);
  const Rgb Colour = colourOf(Kernel);
  unsigned Number = 0;
  for (const double Along : Kernel.Arrow->Steps) {
    const Point Where{std::lerp(From.X, To.X, Along), std::lerp(From.Y, To.Y, Along)};
    const std::string Text = std::to_string(++Number);
    Pin Step{Where, {markOf("l1", Colour, false, 0.7)}, {}, 0, "step of-fixes"};
    if (const std::optional<Box> Place = Labels.place(Where, widthOf(Text) + 2, LineHeight - 3)) {
      const Point Near = Place->nearestTo(Where);
      Step.Strokes.push_back(
          {{{0, 0}, {Near.X - Where.X, Near.Y - Where.Y}}, "leader", Colour, 0.7});
      Step.Captions = {{{Place->Left + 1 - Where.X, Place->Bottom - 2 - Where.Y},
                        Text,
                        "name",
                        Colour,
                        Align::Start,
                        11}};
    }
    Into.Pins.push_back(std::move(Step));
  }
}

KernelLayer Plot::drawKernel(const PlottedKernel &Kernel) {
  KernelLayer Shapes{{}, Kernel.Index, isNamed(Kernel), {}, Kernel.Report->Roof->Operations};
  Shapes.Description = describe(Kernel);
  Shapes.Bound = Kernel.Report->Roof->Bound;
  const Rgb Colour = colourOf(Kernel);
  Layer &Lines = Shapes.Named ? Shapes : Shapes.OnDemand;
  const Point First = at(Kernel.Points.front()), Last = at(Kernel.Points.back());
  Lines.Strokes.push_back({{First, Last}, "link", Colour, 1, /*Dashed=*/true});
  if (Shapes.Named)
    Labels.reserve(First, Last, LineHeight);
  if (Kernel.Ceiling) {
    drawCeiling(*Kernel.Ceiling, Colour, Lines);
    if (Shapes.Named)
      Labels.reserve(Lines.Strokes.back().Points[0], Lines.Strokes.back().Points[1], 4);
  }
  if (const std::optional<PlottedArrow> &Arrow = Kernel.Arrow) {
    addArrow(Lines, at(Arrow->From), at(Arrow->To), Colour,
             "arrow of-fixes of-" + Arrow->From.Traffic->Level);
    if (Shapes.Named)
      Labels.reserve(at(Arrow->From), at(Arrow->To), LineHeight / 2);
  }
  for (const PlottedPoint &Where : Kernel.Points) {
    const RooflineLevel &Traffic = *Where.Traffic;
    Shapes.Pins.push_back(
        {.At = at(Where),
         .Strokes = {markOf(Traffic.Level, Colour, Traffic.From == Basis::Modelled,
                            Shapes.Named ? 1 : 0.45)},
         .Class = "point of-" + Traffic.Level});
  }
  // The largest mark goes underneath: DRAM's, then L2's.
  std::ranges::stable_partition(Shapes.Pins,
                                [](const Pin &Each) { return Each.Class != "point of-l1"; });
  std::ranges::stable_partition(Shapes.Pins,
                                [](const Pin &Each) { return Each.Class == "point of-dram"; });
  return Shapes;
}

void Plot::drawName(const PlottedKernel &Kernel, Layer &Into) {
  const std::string &Kind = Kernel.Report->Roof->Operations;
  const bool KindsDiffer = kernelsUsing(Kind) < Shown.Kernels.size();
  const std::string Name =
      join({Kernel.Name, KindsDiffer ? "(" + roofName(Kind) + ")" : "",
            Kernel.Arrow     ? briefGain(Kernel.Arrow->Gain)
            : Kernel.Ceiling ? "at " + formatPercent(*Kernel.Report->Roof->Utilisation)
                             : ""},
           " ");
  const Point Target = at(Kernel.Ceiling ? Kernel.Ceiling->Under : Kernel.Points.back());
  const std::optional<Box> Place = Labels.place(Target, widthOf(Name) + 4, LineHeight);
  if (!Place)
    return;
  const auto Relative = [&](Point Where) { return Point{Where.X - Target.X, Where.Y - Target.Y}; };
  const Rgb Colour = colourOf(Kernel);
  // The text starts from the side that the leader reaches, whatever width the font gives it.
  const bool LiesLeft = Place->Right <= Target.X;
  const Point Start{LiesLeft ? Place->Right - 2 : Place->Left + 2,
                    Place->Top + LineHeight / 2 + Baseline};
  Into.Pins.insert(
      Into.Pins.begin(),
      {Target,
       {{{{0, 0}, Relative(Place->nearestTo(Target))}, "leader", Colour, 0.7}},
       {{Relative(Start), Name, "name", Colour, LiesLeft ? Align::End : Align::Start}}});
}

void Plot::drawLegend(std::string_view Card) {
  constexpr double Size = 11;
  Point Next{Frame.Left + 8, PlotSize.Y + LineHeight};
  const auto Add = [&](std::vector<Stroke> Sign, const std::string &Text) {
    Drawn.Legend.Pins.push_back(
        {Next, std::move(Sign), {{{11, Baseline}, Text, "", Ink, Align::Start, Size}}});
    Next.X += widthOf(Text) * Size / 12 + 32;
  };
  bool Modelled = false, Fixed = false, Unnamed = false;
  for (const PlottedKernel &Kernel : Shown.Kernels) {
    for (const PlottedPoint &Where : Kernel.Points)
      Modelled |= Where.Traffic->From == Basis::Modelled;
    Fixed |= Kernel.Arrow && isNamed(Kernel);
    Unnamed |= !isNamed(Kernel);
  }
  for (const char *Level : {"l1", "l2", "dram"})
    Add({markOf(Level, Faint, false)}, roofName(Level));
  Add({{{{-7, 0}, {7, 0}}, "", Faint, 3.5}}, "its roof");
  if (Modelled)
    Add({markOf("l1", Faint, true)}, "modelled");
  if (Unnamed)
    Add({markOf("l1", Pale, false, 0.6)}, "other kernels");
  if (Fixed) {
    addArrow(Drawn.Legend, {Next.X - 10, Next.Y}, {Next.X + 6, Next.Y}, Faint, "");
    Add({}, "fixed");
  }
  Drawn.LegendHeight = 2 * LineHeight;
  const std::string Title = abbreviate(Card, 60);
  const Point Corner{Frame.Right - 8, Frame.Bottom - 10};
  Labels.reserve({Corner.X - widthOf(Title), Corner.Y - LineHeight, Corner.X, Frame.Bottom});
  Drawn.Axes.Pins.push_back({Corner, {}, {{{}, Title, "tick", Faint, Align::End}}});
}

Drawing Plot::draw(std::string_view Card) {
  // Every point takes its room before any name is placed.
  for (const PlottedKernel &Kernel : Shown.Kernels)
    Drawn.Kernels.push_back(drawKernel(Kernel));
  drawAxes();
  drawLegend(Card);
  drawRoofs();
  for (size_t I = 0; I < Shown.Kernels.size(); ++I)
    if (Drawn.Kernels[I].Named) {
      if (Shown.Kernels[I].Arrow)
        drawSteps(Shown.Kernels[I], Drawn.Kernels[I]);
      drawName(Shown.Kernels[I], Drawn.Kernels[I]);
    }

  return std::move(Drawn);
}

std::optional<Drawing> rooflinePlot(const Analysis &Results) {
  const RooflinePoints Shown(Results);
  if (Shown.Kernels.empty())
    return std::nullopt;
  const bool Estimated = Shown.Kernels.front().Report->TimeFrom == Basis::Modelled;
  return Plot(Shown).draw(
      join({Results.Gpu ? Results.Gpu->Name : "", Estimated ? "(modelled)" : ""}, " "));
}

static Drawing requiredPlot(const Analysis &Results) {
  std::optional<Drawing> Plot = rooflinePlot(Results);
  if (!Plot)
    throw Error("there is no roofline to draw: no kernel has counts of its operations and traffic. "
                "The notes of the text report say why.");
  return std::move(*Plot);
}

std::string rooflineSvg(const Analysis &Results) { return paperSvg(requiredPlot(Results)); }
std::string rooflinePdf(const Analysis &Results) { return paperPdf(requiredPlot(Results)); }

std::string kernelColour(size_t Index) {
  return Index < NamedKernels ? fmt::format("colour-{}", Index) : "minor";
}

} // namespace gpuopt
