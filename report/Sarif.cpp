/// The gate's two views for programs.
#include "report/Diagnostics.h"
#include "report/UserText.h"
#include "support/Json.h"
#include "toolchain/Patch.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace gpuopt {
using Json = nlohmann::ordered_json;

static std::string dumped(const Json &Document) {
  return Document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string gateJson(const GateResult &Gate) {
  Analysis Whole = Gate.Checked;
  std::ranges::copy(Gate.Failures, std::back_inserter(Whole.Notes));
  for (const GradedFinding &Each : Gate.Findings)
    Whole.Kernels[Each.Kernel].Findings.push_back(Each.Found);
  Json Document = Json::parse(toJson(Whole));
  std::vector<size_t> Written(Whole.Kernels.size());
  for (const GradedFinding &Each : Gate.Findings)
    Document["kernels"][Each.Kernel]["findings"][Written[Each.Kernel]++]["severity"] =
        nameOf(Each.Level);
  return dumped(Document);
}

static std::string uriOf(std::string_view File) {
  constexpr std::string_view Plain =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";
  std::string Uri = File.starts_with('/') ? "file://" : "";
  for (const char Byte : File)
    Uri += Plain.find(Byte) != std::string_view::npos
               ? std::string(1, Byte)
               : fmt::format("%{:02X}", static_cast<unsigned char>(Byte));
  return Uri;
}

static Json textOf(const std::string &Text) { return {{"text", Text}}; }

static Json artifactOf(const std::string &File) {
  Json Artifact{{"uri", uriOf(File)}};
  if (!File.starts_with('/'))
    Artifact["uriBaseId"] = "%SRCROOT%";
  return Artifact;
}

/// Column counts bytes, and the result characters. The byte-order mark is not one.
static size_t characterColumn(std::string_view Line, unsigned Column) {
  Line = Line.substr(0, Column - 1);
  return 1 + characterCount(Line) - Line.starts_with("\xEF\xBB\xBF");
}

/// Clang counts bytes, and SARIF characters. Without the line, the column is left out.
static Json locationOf(const Location &Where, std::string_view Line) {
  Json Region{{"startLine", std::max(Where.Line, 1U)}, {"endLine", std::max(Where.Line, 1U)}};
  if (Where.Column > 0 && Where.Column <= Line.size()) {
    Region["startColumn"] = characterColumn(Line, Where.Column);
    const size_t TokenBytes = std::max<size_t>(excerptOf(Line, Where.Column).Token.size(), 1);
    Region["endColumn"] = characterColumn(Line, Where.Column + TokenBytes);
  }
  return {{"physicalLocation", {{"artifactLocation", artifactOf(Where.File)}, {"region", Region}}}};
}

static Json changeOf(const ChangedFile &Change, const std::string &Root) {
  const auto ColumnAt = [&](uint64_t Offset, unsigned Column) {
    return characterColumn(std::string_view(Change.Before).substr(Offset + 1 - Column), Column);
  };
  Json Replacements = Json::array();
  for (const Replacement &Each : Change.Replacements)
    Replacements.push_back({{"deletedRegion",
                             {{"startLine", Each.Start.Line},
                              {"startColumn", ColumnAt(Each.Offset, Each.Start.Column)},
                              {"endLine", Each.EndLine},
                              {"endColumn", ColumnAt(Each.Offset + Each.Length, Each.EndColumn)}}},
                            {"insertedContent", textOf(Each.Text)}});
  const std::string Within = Change.File.lexically_relative(Root);
  return {
      {"artifactLocation", artifactOf(Within.starts_with("../") ? Change.File.string() : Within)},
      {"replacements", Replacements}};
}

static void addFix(const std::string &Advice, const std::optional<SourceEdit> &Edit,
                   const std::string &Root, Json &Result) {
  if (!Edit)
    return;
  try {
    Json Changes = Json::array();
    for (const ChangedFile &Each : changesOf(*Edit))
      Changes.push_back(changeOf(Each, Root));
    Result["fixes"].push_back(
        {{"description", textOf(Advice + (Edit->Risk.empty() ? "" : ". Note: " + Edit->Risk))},
         {"artifactChanges", Changes}});
  } catch (const Error &) { // Its file has changed, and the finding stands without it.
  }
}

static Json resultOf(const GradedFinding &Each, const GateResult &Gate, const std::string &Root) {
  const Finding &Found = Each.Found;
  Json Place = locationOf(Found.Where, Found.SourceLine);
  Place["logicalLocations"].push_back(
      {{"name", Gate.Checked.Kernels[Each.Kernel].Name}, {"kind", "function"}});
  Json Result{
      {"ruleId", Found.Rule},
      {"ruleIndex",
       std::ranges::find(Gate.Rules, Found.Rule, &RuleDescription::Name) - Gate.Rules.begin()},
      {"level", nameOf(Each.Level)},
      {"message", textOf(Found.Message + (Found.Advice.empty() ? "" : ". Fix: " + Found.Advice) +
                         (Found.Doubt.empty() ? "" : ". This may cost nothing: " + Found.Doubt))},
      {"locations", Json::array({Place})},
      {"partialFingerprints", {{"gpuopt/v1", Each.Fingerprint}}}};
  for (size_t Index = 0; Index < Found.Related.size(); ++Index) {
    Json Other = locationOf(Found.Related[Index], "");
    Other["id"] = Index;
    Other["message"] = textOf("the same fix mends this line");
    Result["relatedLocations"].push_back(std::move(Other));
  }
  addFix(Found.Advice, Found.Edit, Root, Result);
  for (const Alternative &Other : Found.Alternatives)
    addFix(Other.Advice, Other.Edit, Root, Result);
  return Result;
}

static Json invocationOf(const GateResult &Gate) {
  Json Notices = Json::array();
  for (const Note &Failure : Gate.Failures)
    Notices.push_back({{"level", "error"}, {"message", textOf(Failure.Message)}});
  for (const Note &Remark : Gate.Checked.Notes)
    Notices.push_back({{"level", "note"}, {"message", textOf(Remark.Message)}});
  return {{"executionSuccessful", Gate.Failures.empty()}, {"toolExecutionNotifications", Notices}};
}

std::string sarifReport(const GateResult &Gate, const std::string &Root) {
  Json Rules = Json::array();
  for (const RuleDescription &Rule : Gate.Rules)
    Rules.push_back({{"id", Rule.Name},
                     {"shortDescription", textOf(Rule.Summary)},
                     {"fullDescription", textOf(Rule.Summary)},
                     {"help", {{"text", Rule.Page}, {"markdown", Rule.Page}}},
                     {"properties", {{"tags", Json::array({"performance"})}}}});
  Json Results = Json::array();
  for (const GradedFinding &Each : Gate.Findings)
    Results.push_back(resultOf(Each, Gate, Root));
  Json Run;
  Run["tool"]["driver"] = {{"name", "gpuopt"}, {"version", Gate.Checked.Version}, {"rules", Rules}};
  Run["invocations"].push_back(invocationOf(Gate));
  Run["originalUriBaseIds"]["%SRCROOT%"]["uri"] = uriOf(Root.ends_with('/') ? Root : Root + "/");
  Run["columnKind"] = "unicodeCodePoints";
  Run["results"] = std::move(Results);
  return dumped({{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                             "sarif-schema-2.1.0.json"},
                 {"version", "2.1.0"},
                 {"runs", Json::array({Run})}});
}

} // namespace gpuopt
