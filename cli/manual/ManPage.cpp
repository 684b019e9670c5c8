#include "cli/manual/Manual.h"
#include "support/Installation.h"

#include <fmt/format.h>

namespace gpuopt::manual {

/// As text that roff takes no part of for a request, and whose dashes can be pasted into a shell.
static std::string roff(std::string_view Text) {
  std::string Out = "\\&";
  for (const char Letter : Text)
    Out += Letter == '\\'   ? "\\e"
           : Letter == '-'  ? "\\-"
           : Letter == '\n' ? "\n.br\n\\&"
                            : std::string(1, Letter);
  return Out;
}

static std::string valueOf(const Option &Each) {
  return "\\fI" +
         roff(Each.Choices.empty() ? Each.Value : fmt::to_string(fmt::join(Each.Choices, "|"))) +
         (Each.Repeats ? "...\\fR" : "\\fR");
}

static std::string paragraphOf(const Option &Each) {
  std::string Text = Each.Help;
  if (!Each.Default.empty())
    Text += " [" + Each.Default + "]";
  if (!Each.Variable.empty())
    Text += " (also $" + Each.Variable + ")";
  if (Each.Required)
    Text += " (required)";
  const std::string Names = roff(fmt::to_string(fmt::join(Each.Names, ", ")));
  return fmt::format(".TP\n\\fB{}\\fR{}{}\n{}\n", Names, Each.Names.empty() ? "" : " ",
                     Each.Value.empty() ? "" : valueOf(Each), roff(Text));
}

static std::string sectionOf(const Command &Each) {
  std::string Out = ".SS gpuopt " + roff(Each.Name) + (Each.Options.size() > 1 ? " [OPTIONS]" : "");
  for (const Option &Argument : Each.Positionals)
    Out += fmt::format(fmt::runtime(Argument.Required ? " {}" : " [{}]"),
                       roff(Argument.Value) + (Argument.Repeats ? "..." : ""));
  Out += "\n" + roff(Each.Help) + ".\n";
  for (const auto *List : {&Each.Positionals, &Each.Options})
    for (const Option &Argument : *List)
      if (Argument.Names.empty() || Argument.Names.back() != "--help")
        Out += paragraphOf(Argument);
  return Each.Footer.empty() ? Out : Out + ".PP\n" + roff(Each.Footer) + "\n";
}

std::string manPage(const Command &Program) {
  std::string Out = fmt::format(R"(.TH GPUOPT 1 "" "gpuopt {}" "User Commands"
.nh
.ad l
.SH NAME
gpuopt \- find what slows a CUDA kernel, and time the fixes
.SH SYNOPSIS
\fBgpuopt\fR \fICOMMAND\fR [\fIOPTIONS\fR]
.SH DESCRIPTION
{}
Results go to standard output, and progress and diagnostics to standard error.
Each command takes \fB\-\-help\fR.
.SH OPTIONS
)",
                                version(), roff(Program.Help));
  for (const Option &Each : Program.Options)
    Out += paragraphOf(Each);
  Out += ".SH COMMANDS\n";
  for (const Command &Each : Program.Subcommands)
    Out += sectionOf(Each);
  return Out + R"(.SH EXIT STATUS
0 for fine, 1 for findings or a failed comparison, and 2 when gpuopt could not do the job.
\fBrun\fR returns the program's own status, or 2 if the program succeeded and nothing could be analysed.
\fBcc\fR returns the compiler's.
)";
}

} // namespace gpuopt::manual
