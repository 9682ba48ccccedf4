#pragma once

// The compiler inlines a class's implicit copies, moves and destructor into every user, and again
// into each of its exception paths. For the few classes that all graph-building code passes around,
// that was a large share of the build. These macros give such a class one copy of each member,
// which not even the other files of its own unit inline.

// A type's name can't stand in parentheses.
// NOLINTBEGIN(bugprone-macro-parentheses)

/// Declares the copy and move members and the destructor, inside the class.
#define TENTERHOOK_DECLARE_COPIES(Class)                      \
  [[gnu::noinline]] Class(const Class& other);                \
  [[gnu::noinline]] Class(Class&& other) noexcept;            \
  [[gnu::noinline]] Class& operator=(const Class& other);     \
  [[gnu::noinline]] Class& operator=(Class&& other) noexcept; \
  [[gnu::noinline]] ~Class()

/// Gives those members their default definitions, in the class's source file.
#define TENTERHOOK_DEFINE_COPIES(Class)                      \
  Class::Class(const Class& other) = default;                \
  Class::Class(Class&& other) noexcept = default;            \
  Class& Class::operator=(const Class& other) = default;     \
  Class& Class::operator=(Class&& other) noexcept = default; \
  Class::~Class() = default

// NOLINTEND(bugprone-macro-parentheses)
