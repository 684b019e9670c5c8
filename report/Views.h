/// The ways to show an analysis to a person. JSON is `toJson` of support/Json.h.
#pragma once

#include "model/Analysis.h"

#include <string>

namespace gpuopt {

enum class Colour : uint8_t { Off, On };

/// The findings in Clang's style, best first, then each kernel, the card and the notes.
std::string textReport(const Analysis &Results, Colour Style);

/// The few lines for the end of an instrumented program. The caller adds where the report is.
std::string summaryReport(const Analysis &Results, Colour Style);

/// One screen: the headline, and the best patch with its gain. The summary if there is no patch.
std::string bestFixReport(const Analysis &Results, Colour Style);

/// What `tune` made of each kernel, step by step. The program must have a Tuning.
std::string tuneReport(const Analysis &Results, Colour Style);

/// One page that needs no other file and no network. It can be read without JavaScript.
std::string htmlReport(const Analysis &Results);

/// For a pull request: short enough for a comment on GitHub.
std::string markdownReport(const Analysis &Results);

/// One line for each kernel, with its best fix.
std::string csvReport(const Analysis &Results);

/// The roofline alone, fit for a paper. They throw Error if no kernel has a point on it.
std::string rooflineSvg(const Analysis &Results);
std::string rooflinePdf(const Analysis &Results);

} // namespace gpuopt
