std = "lua54"
max_line_length = 120
exclude_files = { "build", "dist", "runtime", "**/node_modules" }
files["tests/lua"] = { std = "+busted" }
