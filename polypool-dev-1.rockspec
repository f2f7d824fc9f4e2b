-- For `luarocks make` in a checkout. `./dev package` gives the rock the version in package.json.
rockspec_format = "3.0"
package = "polypool"
version = "dev-1"
source = { url = "git+file://." }
description = { summary = "One worker pool for JavaScript, Python and Lua scripts", license = "MIT" }
supported_platforms = { "unix" }
dependencies = { "lua >= 5.1, < 5.5" }
build = {
  type = "command",
  build_command = [[sh tools/build-from-source.sh lua -DPOLYPOOL_PACKAGE=rock "-DLUA_INCDIR=$(LUA_INCDIR)"]],
  install_command = [[cmake --install build/for-lua --component runtime --strip --prefix "$(LIBDIR)/polypool/_runtime"]],
  copy_directories = {},
}
