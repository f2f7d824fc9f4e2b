#include "os/windows/owner.hpp"

#include <aclapi.h>
#include <sddl.h>

#include "os/windows/handles.hpp"

namespace polypool::os {
namespace {

struct User {
  User() {
    HANDLE opened = nullptr;
    OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &opened);
    const Fd token = own(opened, kCannotTell);
    DWORD size = 0;
    char* text = nullptr;
    if (!GetTokenInformation(opened, TokenUser, &info, sizeof info, &size) ||
        !GetTokenInformation(opened, TokenElevation, &elevation, sizeof elevation, &size) ||
        !ConvertSidToStringSidA(id(), &text))
      throw windows_error(kCannotTell);
    const std::string rules = std::string("O:") + text + "D:P(A;OICI;FA;;;" + text + ")";
    LocalFree(text);
    if (!ConvertStringSecurityDescriptorToSecurityDescriptorA(
            rules.c_str(), SDDL_REVISION_1, &attributes.lpSecurityDescriptor, nullptr))
      throw windows_error(kCannotTell);
  }

  PSID id() const { return info.user.User.Sid; }

  static constexpr const char* kCannotTell = "cannot tell who this process's user is";
  struct {
    TOKEN_USER user;
    char room[SECURITY_MAX_SID_SIZE];
  } info{};
  TOKEN_ELEVATION elevation{};
  SECURITY_ATTRIBUTES attributes{sizeof attributes, nullptr, FALSE};
};

User& this_user() {
  static User user;
  return user;
}

}  // namespace

SECURITY_ATTRIBUTES* for_this_user_only() { return &this_user().attributes; }

bool is_elevated() { return this_user().elevation.TokenIsElevated != 0; }

bool is_owned_by_this_user(HANDLE object) {
  PSID owner = nullptr;
  PSECURITY_DESCRIPTOR description = nullptr;
  GetSecurityInfo(object, SE_KERNEL_OBJECT, OWNER_SECURITY_INFORMATION, &owner, nullptr, nullptr,
                  nullptr, &description);
  const bool is_ours = owner && EqualSid(owner, this_user().id());
  LocalFree(description);
  return is_ours;
}

}  // namespace polypool::os
