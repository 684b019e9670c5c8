/// Integer expressions and addresses as sums of products, so that strides can be read off them.
#pragma once

#include "clang_plugin/transforms/kit/KernelCode.h"

namespace gpuopt::transform {

/// A factor that is not taken apart further. Two with the same Name are the same.
struct Symbol {
  std::string Name;
  std::optional<Builtin> Register;
  const VarDecl *Variable = nullptr; ///< Set if it is just a variable, such as a loop's counter.
  const Expr *Node = nullptr;        ///< One place where it is written.
  /// The names of the symbols that it is computed from, as n and threadIdx.x in `threadIdx.x % n`.
  std::set<std::string> Inside;
  bool IsLoaded = false; ///< Memory or a call has a part in it.

  static Symbol of(Builtin Register);
  static Symbol of(const VarDecl &Variable);
  bool operator==(const Symbol &Other) const { return Name == Other.Name; }
  auto operator<=>(const Symbol &Other) const { return Name <=> Other.Name; }
};

/// Takes integers to be unbounded: what overflows is not modelled.
class Polynomial {
public:
  using Product = std::vector<Symbol>; ///< Sorted. Empty for the constant term.

  Polynomial(int64_t Constant = 0);
  explicit Polynomial(const Symbol &Factor) : Terms{{{Factor}, 1}} {}

  const std::map<Product, int64_t> &terms() const { return Terms; }
  std::optional<int64_t> constant() const;
  /// Also inside another symbol.
  bool uses(const Symbol &Factor) const;
  /// How it changes when Factor grows by one. Absent if that is not steady.
  std::optional<Polynomial> strideOf(const Symbol &Factor) const;
  /// Leaves Factor as it is inside other symbols.
  Polynomial with(const Symbol &Factor, const Polynomial &Value) const;
  /// Absent unless Divisor divides every coefficient.
  std::optional<Polynomial> over(int64_t Divisor) const;
  /// In the replayed launch. Absent if it varies, or is not known.
  std::optional<int64_t> observedValue(const KernelCode &Kernel) const;
  /// Equal for equal polynomials. It is not source code.
  std::string key() const;

  bool operator==(const Polynomial &) const = default;
  friend Polynomial operator+(Polynomial Left, const Polynomial &Right);
  friend Polynomial operator*(const Polynomial &Left, const Polynomial &Right);
  friend Polynomial operator-(const Polynomial &Left, const Polynomial &Right) {
    return Left + Right * -1;
  }

private:
  std::map<Product, int64_t> Terms;
};

/// The arguments of the calls through which a helper was reached.
struct CallFrame {
  const FunctionDecl *Callee = nullptr;
  std::vector<const Expr *> Arguments; ///< One for each parameter.
  const Expr *Object = nullptr;        ///< Of a member function.
  const CallFrame *Caller = nullptr;
};
CallFrame frameOf(const CallExpr &Call, const CallFrame *Caller);

/// Looks through variables that have one value, and helpers that only return an expression. A
/// variable that changes is a symbol, which stands for its value at the place of Value.
Polynomial polynomialOf(const KernelCode &Kernel, const Expr &Value,
                        const CallFrame *Frame = nullptr);

enum class MemorySpace : uint8_t { Global, Shared, Local, Constant };

struct Address {
  /// The array, or the parameter or variable that the pointer came from. Null if it is not known.
  const VarDecl *Root = nullptr;
  /// Tells buffers apart: as "in", "grid.cells", or "rows[]" for a pointer read from rows.
  std::string Name;
  MemorySpace In = MemorySpace::Global;
  std::optional<Polynomial> OffsetBytes; ///< Absent if a pointer moves on the way.
};

/// Of an lvalue.
Address addressOf(const KernelCode &Kernel, const Expr &Place, const CallFrame *Frame = nullptr);
/// That a pointer holds.
Address targetOf(const KernelCode &Kernel, const Expr &Pointer, const CallFrame *Frame = nullptr);

} // namespace gpuopt::transform
