/// Chooses a report's format, and writes it.
#include "cli/Terminal.h"

#include "model/Recording.h"
#include "model/RunLayout.h"
#include "report/TraceView.h"
#include "support/Json.h"

#include <unistd.h>

#include <algorithm>
#include <set>

namespace gpuopt {

std::vector<std::string> reportFormats() {
  return {"text", "json", "html", "pdf", "svg", "csv", "markdown", "perfetto", "best"};
}

static std::string formatOf(const Path &Output) {
  constexpr std::pair<const char *, const char *> Endings[] = {
      {".perfetto.json", "perfetto"}, {".trace.json", "perfetto"}, {".trace", "perfetto"},
      {".pftrace", "perfetto"},       {".md", "markdown"},         {".htm", "html"}};
  std::string Name = Output.filename();
  for (char &Letter : Name)
    Letter = static_cast<char>(std::tolower(static_cast<unsigned char>(Letter)));
  for (const auto &[Ending, Format] : Endings)
    if (Name.ends_with(Ending))
      return Format;
  for (const std::string &Format : reportFormats())
    if (Name.ends_with("." + Format))
      return Format;
  return "text";
}

/// Of each run, the processes of the report's session. A run that was merged into it has a session
/// of its own, its newest.
static std::vector<Path> recordingsOf(const Analysis &Results, const std::vector<Path> &Runs) {
  std::set<Path> Chosen;
  for (const Path &Run : Runs) {
    std::map<std::string, std::vector<Path>> BySession;
    std::pair<uint64_t, std::string> Newest;
    for (const Path &Process : processFolders(Run)) {
      try {
        const layout::Header Head = layout::readHeader(Process);
        BySession[Head.Session].push_back(std::filesystem::canonical(Process));
        Newest = std::max(Newest, {Head.StartedNs, Head.Session});
      } catch (const Error &) { // RunFolder has said that the report leaves it out.
      }
    }
    const bool IsOwn = &Run == Runs.data() || BySession.contains(Results.Session);
    const std::vector<Path> &Processes = BySession[IsOwn ? Results.Session : Newest.second];
    Chosen.insert(Processes.begin(), Processes.end());
  }
  if (Chosen.empty())
    throw Error("there is no timeline: it needs the recording in a run folder's processes/, and "
                "this report has none. Record one with: gpuopt run -- PROGRAM");
  return {Chosen.begin(), Chosen.end()};
}

static std::string render(const Analysis &Results, std::string_view Format, Colour Style,
                          const std::vector<Path> &Runs) {
  if (Format == "json")
    return toJson(Results, JsonStyle::Indented) + "\n";
  if (Format == "html")
    return htmlReport(Results);
  if (Format == "pdf")
    return rooflinePdf(Results);
  if (Format == "svg")
    return rooflineSvg(Results);
  if (Format == "csv")
    return csvReport(Results);
  if (Format == "markdown")
    return markdownReport(Results);
  if (Format == "perfetto")
    return traceReport(recordingsOf(Results, Runs));
  if (Format == "best")
    return bestFixReport(Results, Style);
  return textReport(Results, Style);
}

void show(const Analysis &Results, std::string Format, const std::optional<Path> &Output,
          const std::vector<Path> &Runs) {
  if (Format.empty() && Output)
    Format = formatOf(*Output);
  if (Format == "pdf" && !Output && isatty(STDOUT_FILENO) != 0)
    throw Error("a PDF cannot be shown on a terminal. Add -o FILE.pdf");
  if (Output)
    writeFile(*Output, render(Results, Format, Colour::Off, Runs));
  else
    print(stdout, render(Results, Format, colourFor(stdout), Runs));
}

} // namespace gpuopt
