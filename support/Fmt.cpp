/// The compiled part of {fmt}. Debian has no static library of it, and as a header-only library it
/// would be compiled again in every file.
#include <fmt/format-inl.h>

// The templates that its headers declare `extern`.
template auto fmt::detail::thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template auto fmt::detail::decimal_point_impl<char>(locale_ref) -> char;
