-- What every Lua from 5.1 on has.
std = "min"
max_line_length = 120
exclude_files = { "build", "dist", "runtime", "**/node_modules" }
files["tests"] = { std = "max" }
files["tests/lua"] = { std = "max+busted" }
files["examples/neovim"] = { std = "luajit", read_globals = { "vim" } }
