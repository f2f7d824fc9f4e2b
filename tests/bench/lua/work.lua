return function(arg)
  if type(arg) == "string" then return arg end
  return arg.a + arg.b
end
