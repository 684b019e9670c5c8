/// Global memory whose contents are made up, and what the caches would have seen of it.
#pragma once

#include "analyzers/WarpModel.h"
#include "analyzers/simulator/Program.h"

#include <map>
#include <span>
#include <unordered_map>

namespace gpuopt::sim {

/// What each buffer holds, by bufferAt of its address: a type, and the bytes of an element.
using Contents = std::map<Word, std::pair<ValueType, unsigned>>;

/// A place that was not written always reads the same: a float near 1, or a small integer.
class Memory {
public:
  Memory(const std::vector<Variable> &Variables, const Contents &Holds);

  /// Puts real bytes at an address. From then on nothing is made up, and other addresses are
  /// strays.
  void place(Word Address, std::span<uint8_t> Bytes) { Placed[Address] = Bytes; }

  /// Of at most eight bytes, at their natural alignment.
  Word load(Word Address, unsigned Bytes) const;
  void store(Word Address, unsigned Bytes, Word Value);
  Word madeUp(Word Cell) const;

  /// Each cell of eight bytes that was written, by its address over eight.
  const std::unordered_map<Word, Word> &written() const { return Cells; }

  void noteAtomic(Word Address);

  /// The buffers that atomics have changed. A placed one is known by its address.
  std::set<Word> Updated;
  mutable std::optional<Word> Stray; ///< The first access outside all placed bytes.

private:
  uint8_t *placedAt(Word Address, unsigned Bytes) const;

  std::map<Word, std::span<uint8_t>, std::greater<>> Placed;
  const Contents &Holds;
  std::unordered_map<Word, Word> Cells;
  std::set<Word> WrittenBuffers;
};

/// The part of an access that falls in one line.
struct LinePart {
  Word Line = 0;
  std::array<uint32_t, 4> Bytes{}; ///< A mask for each sector.
};
std::vector<LinePart> linesOf(const WarpAccess &Access);

struct ReadTraffic {
  unsigned MissedSectors = 0, MissedLines = 0; ///< In L1.
  bool Waits = false;                          ///< For L2, on its own miss or another warp's.
  unsigned NewSectors = 0, NewFetches = 0;     ///< That no block has read before.
};

struct WriteTraffic {
  unsigned NewSectors = 0, NewBytes = 0;
};

class Caches {
public:
  /// A line leaves L1 when the warp that used it has missed so many others.
  explicit Caches(double LinesForAWarp) : LinesForAWarp(LinesForAWarp) {}

  void startBlock() { ++Block; }
  /// What the last block read stays in L1 for all later ones.
  void keepLastBlock() { Kept = Block; }

  /// Missed is how many lines the warp has missed so far.
  ReadTraffic read(const std::vector<LinePart> &Parts, unsigned Warp, double Missed);
  WriteTraffic write(const std::vector<LinePart> &Parts, unsigned Warp, double Missed);

private:
  struct Line {
    unsigned Block = 0;
    uint32_t Warps = 0; ///< That used it in that block.
    unsigned LastWarp = 0;
    double MissedThen = 0;
    uint8_t InL1 = 0, EverRead = 0, Kept = 0; ///< Masks of sectors.
    std::array<uint32_t, 4> Written{};
  };
  Line &touch(Word Address, unsigned Warp, double Missed);

  std::unordered_map<Word, Line> Lines;
  double LinesForAWarp;
  unsigned Block = 0;
  std::optional<unsigned> Kept;
};

} // namespace gpuopt::sim
