#include "ops/data_problem.h"

#include "core/error.h"

namespace tenterhook {
namespace {

std::string describe(const DataProblem& problem, const std::string& table) {
  using Kind = DataProblem::Kind;
  const std::string row = text("in row ", problem.row + 1, " of its batch");
  const auto length = [&](const char* of_what) {
    return text("The ", of_what, " length ", problem.value, ", ", row, ", is not from 0 to ",
                problem.limit, ", the number of positions.");
  };
  switch (problem.kind) {
    case Kind::kId:
      return text("The id ", problem.value, " is outside the range from 0 to ", problem.limit,
                  table.empty() ? "" : text(" of `", table, "`"), ".");
    case Kind::kClass:
      return text("The label ", problem.value, ", ", row, ", is not a class from 0 to ",
                  problem.limit, ".");
    case Kind::kSequenceLength:
      return length("sequence");
    case Kind::kLabelLength:
      return length("label");
    case Kind::kCtcClass:
      return text("The label ", row, " has ", problem.value, " at position ", problem.position + 1,
                  ".\nIts classes must be from 0 to ", problem.limit, ", and not the blank, ",
                  problem.blank, ".");
    case Kind::kCtcLabelTooLong:
      return text("The label ", row, " needs ", problem.value, " time steps, but its sequence has ",
                  problem.limit,
                  ".\nA label takes a step for each class, and one more for each repeat.");
    case Kind::kNotPositiveDefinite:
      return text("A matrix has no Cholesky factor: its first ", problem.value + 1,
                  " row(s) are not positive definite.\nAdd a small number to its diagonal, or use "
                  "float64.");
    case Kind::kSingular:
      return text("A system can't be solved: its matrix is singular, at column ", problem.value + 1,
                  ".");
    default:
      return text("Can't divide the integer ", problem.value, " by zero.");
  }
}

}  // namespace

void fail_with(const DataProblem& problem, const std::string& table) {
  fail(ErrorCode::kBadData, describe(problem, table));
}

}  // namespace tenterhook
