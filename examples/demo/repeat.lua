-- As repeat.js.
---@param bytes { data: string }
return function(bytes)
  local codes, longest = { bytes.data:byte(1, -1) }, 0
  for shift = 1, 2000 do
    local run = 0
    for i = 1, #codes - shift do
      run = codes[i] == codes[i + shift] and run + 1 or 0
      if run > longest then longest = run end
    end
  end
  return longest
end
