#include "bridge/runs/directory-claims.h"

#include <algorithm>
#include <vector>

namespace tenterhook {
namespace {

std::vector<std::weak_ptr<DirectoryClaim>>& open_claims() {
  static std::vector<std::weak_ptr<DirectoryClaim>> claims;
  const auto has_ended = [](const auto& claim) { return claim.expired(); };
  claims.erase(std::remove_if(claims.begin(), claims.end(), has_ended), claims.end());
  return claims;
}

}  // namespace

std::shared_ptr<DirectoryClaim> claim_directory(const std::string& path) {
  auto claim = std::make_shared<DirectoryClaim>(local_file_system(), path);
  open_claims().push_back(claim);
  return claim;
}

CheckpointDirectory claimed_directory(const std::string& path) {
  const auto& claims = open_claims();
  for (const std::string& place : {path, directory_of(path)}) {
    for (auto claim = claims.rbegin(); claim != claims.rend(); ++claim) {
      if (claim->lock()->path() == place) return {local_file_system(), path, *claim};
    }
  }
  return {local_file_system(), path};
}

}  // namespace tenterhook
