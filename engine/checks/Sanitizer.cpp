#include "engine/checks/Sanitizer.h"

#include "support/Installation.h"
#include "support/Json.h"

#include <ranges>

namespace gpuopt {

std::optional<Path> findSanitizer() {
  constexpr const char *Name = "compute-sanitizer";
  if (std::optional<Path> Found = findInToolkit(Path("bin") / Name))
    return Found;
  const std::string Folders = environmentVariable("PATH").value_or("");
  for (const auto Folder : std::views::split(Folders, ':')) {
    Path File = Path(std::string_view(Folder.begin(), Folder.end())) / Name;
    if (std::error_code Ignored; File.is_absolute() && is_regular_file(File, Ignored))
      return File;
  }
  return std::nullopt;
}

static std::string_view withoutPrefix(std::string_view Line) {
  return Line.substr(std::min(Line.find_first_not_of("= "), Line.size()));
}

SanitizerReport readSanitizerLog(std::string_view Log) {
  SanitizerReport Report{.Obstacle = "it gave no summary"};
  const auto Lines = linesOf(Log);
  std::string Refusal;
  for (size_t I = 0; I < Lines.size(); ++I) {
    const std::string_view Line = withoutPrefix(Lines[I]);
    const bool IsRace = Line.find("Race reported") != std::string::npos;
    const auto Level = IsRace && Line.starts_with("Warning")      ? SanitizerReport::Warning
                       : IsRace || Line.starts_with("Invalid __") ? SanitizerReport::Fault
                                                                  : SanitizerReport::Clean;
    if (Level > Report.Worst) {
      Report.Worst = Level;
      Report.Finding = IsRace ? Line.substr(Line.find("Race reported")) : Line;
      if (I + 1 < Lines.size())
        Report.Finding += " " + std::string(withoutPrefix(Lines[I + 1]));
    } else if (Line.find(" SUMMARY: ") != std::string::npos) {
      Report.Obstacle.clear();
    } else if (!IsRace && Refusal.empty() &&
               (Line.starts_with("Error: ") || Line.starts_with("Internal Sanitizer Error"))) {
      Refusal = Line;
    }
  }
  if (!Refusal.empty())
    Report.Obstacle = Refusal;
  return Report;
}

SanitizerReport sanitize(const Path &Sanitizer, SanitizerTool Tool, const std::string &GpuUuid,
                         const OnceRequest &Launch, CheckDeadline Until) {
  const TemporaryFolder Scratch;
  const Path Log = Scratch.path() / "log";
  std::vector<std::string> Command{
      Sanitizer,          "--tool", std::string(nameOf(Tool)), "--log-file", Log,
      "--show-backtrace", "no",     "--print-limit",           "20"};
  // The worker finds a kernel's parameters by asking for one too many.
  if (Tool == SanitizerTool::Memcheck)
    Command.insert(Command.end(), {"--report-api-errors", "no"});
  Command.insert(Command.end(), {replayerPath(), GpuUuid.empty() ? "any" : GpuUuid,
                                 toJson(ReplayRequest(Launch))});
  std::string Failure;
  try {
    const std::string Said = Subprocess(Command).finish(Until - std::chrono::steady_clock::now());
    const std::string Answer = Said.substr(std::min(Said.find('{'), Said.size()));
    Failure = fromJson<ReplayAnswer>(Answer.substr(0, Answer.find('\n')), "the worker's answer")
                  .Failure.value_or(Note{})
                  .Message;
  } catch (const Error &Cause) {
    Failure = Cause.what();
  }
  const std::string Text = std::filesystem::exists(Log) ? readFile(Log) : "";
  SanitizerReport Report = readSanitizerLog(Text);
  // The tool's own refusal says more than the worker's failure does.
  if (!Failure.empty() && (Report.Obstacle.empty() || Text.find("Error: ") == std::string::npos))
    Report.Obstacle = Failure;
  return Report;
}

} // namespace gpuopt
