/// Where the sources that a program compiled from strings stand in the user's files. gpuopt works
/// on a copy of each. runtime/python/collect writes this as embedded.json, beside the database.
#pragma once

#include "model/Basics.h"
#include "support/Files.h"

#include <map>
#include <optional>
#include <vector>

namespace gpuopt {

/// The bytes of a copy from Begin up to End, which are one string literal or one whole file.
struct LiteralPiece {
  std::string File;
  uint64_t Begin = 0, End = 0;
  std::string Quote; ///< That ends the literal.
  bool Escapes = false;
  std::string Newline; ///< As it is written there. Empty if the literal can hold none.
  /// Pairs of an offset in the copy and one in File, from which the two run alike.
  std::vector<std::array<uint64_t, 2>> Anchors;

  void fields(auto &F) {
    F("file", File)("begin", Begin)("end", End)("quote", Quote)("escapes", Escapes);
    F("newline", Newline)("anchors", Anchors);
  }
};

struct HostLine {
  unsigned Own = 0; ///< In the copy.
  std::string File;
  unsigned Line = 0;

  void fields(auto &F) { F("own", Own)("file", File)("line", Line); }
};

struct PythonExpression {
  uint64_t Begin = 0, End = 0;
  std::string Text;      ///< Without its Cast.
  std::string Cast;      ///< "cp.int32" of `cp.int32(n)`.
  bool IsSimple = false; ///< It needs no parentheses as an operand.

  void fields(auto &F) {
    F("begin", Begin)("end", End)("text", Text)("cast", Cast)("is_simple", IsSimple);
  }
};

struct PythonTuple {
  PythonExpression Whole;
  std::vector<PythonExpression> Items;
  bool IsWritten = false; ///< Otherwise it is a variable, and its Items have no place.

  void fields(auto &F) { F("whole", Whole)("items", Items)("is_written", IsWritten); }
};

/// `kernel(grid, block, arguments, shared_mem=shared)`.
struct PythonCall {
  std::string File;
  PythonTuple Grid, Block, Arguments;
  std::optional<PythonExpression> Shared;
  uint64_t LastEnd = 0; ///< Of its last argument.

  void fields(auto &F) {
    F("file", File)("grid", Grid)("block", Block)("arguments", Arguments)("shared", Shared);
    F("last_end", LastEnd);
  }
};

struct PythonKernel {
  std::string Name;
  std::vector<PythonCall> Calls; ///< All that there are, unless there is an Obstacle.
  std::string Obstacle;

  void fields(auto &F) { F("name", Name)("calls", Calls)("obstacle", Obstacle); }
};

struct EmbeddedSource {
  std::string Copy;
  uint64_t OwnBytes = 0;    ///< What follows in Copy stands in for the launches.
  bool HasLaunches = false; ///< They are in the source itself.
  std::vector<LiteralPiece> Pieces;
  std::vector<HostLine> Lines;
  std::vector<PythonKernel> Kernels;

  void fields(auto &F) {
    F("copy", Copy)("own_bytes", OwnBytes)("has_launches", HasLaunches)("pieces", Pieces);
    F("lines", Lines)("kernels", Kernels);
  }
};

struct Embeddings {
  std::vector<EmbeddedSource> Sources;
  std::map<std::string, std::string> Snapshots; ///< Of the user's files, as the program found them.
  std::vector<std::string> Problems;

  /// Null unless File is one of the copies.
  const EmbeddedSource *sourceAt(const std::string &File) const;
  void fields(auto &F) { F("sources", Sources)("snapshots", Snapshots)("problems", Problems); }
};

constexpr const char *EmbeddingsFile = "embedded.json";

/// Empty if the folder has none. Throws Error if it is damaged.
Embeddings readEmbeddings(const Path &Folder);

/// Puts Text in place of the bytes of a user's file from Begin up to End.
struct HostChange {
  std::string File;
  uint64_t Begin = 0, End = 0;
  std::string Text;
};

} // namespace gpuopt
