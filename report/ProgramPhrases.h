/// The wording for the program as a whole, which the views share.
#pragma once

#include "report/Phrases.h"

namespace gpuopt {

/// The first column names a row, and the others hold its figures.
struct Table {
  std::vector<std::string> Header;
  std::vector<std::vector<std::string>> Rows;
};

/// The command, the card and the times. Empty for a static analysis.
std::vector<Row> programRows(const Analysis &Results);

/// The shares of the time, the ranks' imbalance, power, energy and clocks.
std::vector<Row> runRows(const ProgramReport &Program);

/// The part of the span that is gaps of start-up.
double startUpShare(const ProgramReport &Program);

Table copyTable(const ProgramReport &Program);
Table rankTable(const ProgramReport &Program);

/// "at most 38% of the time from first to last".
std::string describeSaving(const ProgramAdvice &Change);

} // namespace gpuopt
