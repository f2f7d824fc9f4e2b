-- Counts the words of a text.
---@param text string
return function(text) return select(2, text:gsub("%S+", "")) end
